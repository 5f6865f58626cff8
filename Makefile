# Where `make test` keeps the tools and hosts that it sets up.
export CASTOFF_TEST_CACHE ?= /var/cache/castoff-test
export PATH := $(CASTOFF_TEST_CACHE)/bin:$(PATH)

# For example: make test PACKAGES=./internal/scenario TESTFLAGS='-race -run Queue'
PACKAGES ?= ./...
TESTFLAGS ?=

.PHONY: build setup test lint soak bench dist

build:
	CGO_ENABLED=0 go build -trimpath -o castoff ./cmd/castoff

setup:
	@sh .ci/setup

test: setup
	@go run ./internal/testhost/report -timeout 30m $(TESTFLAGS) $(PACKAGES)

lint: setup
	@sh .ci/lint

# For example: make soak SOAKFLAGS='-seed 7 -launches 200'
soak: setup
	go test -count=1 -timeout 60m -v ./internal/soak -run TestSoak -launches 1000 $(SOAKFLAGS)

# For example: make bench BENCHFLAGS='-rows loopback,forks -peers none -repeats 5'
bench: setup
	@go test -timeout 30m -v -run '^$$' -bench Targets -benchtime 1x ./internal/bench $(BENCHFLAGS)

dist:
	@sh packaging/dist.sh
