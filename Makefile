# Where `make test` keeps the tools and hosts that it sets up.
export CASTOFF_TEST_CACHE ?= /var/cache/castoff-test
export PATH := $(CASTOFF_TEST_CACHE)/bin:$(PATH)

# For example: make test PACKAGES=./internal/scenario TESTFLAGS='-race -run Queue'
PACKAGES ?= ./...
TESTFLAGS ?=

.PHONY: build setup test lint soak

build:
	CGO_ENABLED=0 go build -o castoff ./cmd/castoff

setup:
	@sh .ci/setup

test: setup
	@go run ./internal/testhost/report -timeout 30m $(TESTFLAGS) $(PACKAGES)

lint: setup
	@sh .ci/lint

soak: setup
	CASTOFF_SOAK_LAUNCHES=1000 go test -count=1 -timeout 60m -v ./internal/soak
