#!/bin/sh
# Puts nfpm into the folder $1, unless it is there. It stays out of go.mod, where
# its many modules would burden everyone who imports castoff.
set -eu

version=v2.45.2
if ! go version -m "$1/nfpm" 2>/dev/null | grep -q "goreleaser/nfpm/v2[[:space:]]${version}[[:space:]]"; then
	echo "tools: nfpm $version"
	# With the flags of a release, the two builds share the standard library.
	GOBIN=$1 GOOS='' GOARCH='' CGO_ENABLED=0 go install -trimpath "github.com/goreleaser/nfpm/v2/cmd/nfpm@$version"
fi
