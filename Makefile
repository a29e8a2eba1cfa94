# Needs Rust, a JDK (17 or newer), Maven and Python 3. Everything else is fetched into .cache/.

# The Flink lines to build and test, and the one that the demo and the benchmarks run on.
LINES  ?= 2.3 1.20
LINE   ?= 2.3
PYTHON ?= python3
export PYTHON

VERSION   := $(shell sed -n 's:.*<thalweg.version>\(.*\)<.*:\1:p' pom.xml)
FLINK_2.3  := 2.3.0
FLINK_1.20 := 1.20.5
NATIVE    := target/native
MVN        = mvn --batch-mode --no-transfer-progress -Dnative.dir=$(abspath $(NATIVE))

DISTRIBUTIONS := $(foreach line,$(LINES),.cache/flink-$(FLINK_$(line)))
PYFLINKS      := $(foreach line,$(LINES),.cache/pyflink-$(FLINK_$(line)))

# Runs Maven with the given arguments once for each line.
each_line = for line in $(LINES); do $(MVN) -Dflink.line=$$line $(1) || exit; done

.NOTPARALLEL:
.PHONY: help jar install release demo bench bench-s3 test test-rust test-java test-e2e test-s3 soak \
        lint format clean native package bench-classes tools

help: ## List the targets
	@sed -n 's/^\([a-z0-9-]*\):.*## \(.*\)/\1|\2/p' Makefile | awk -F'|' '{ printf "  %-10s %s\n", $$1, $$2 }'

jar: native package ## Write the jars for this machine to dist/

install: native ## Install the jars in the local Maven repository
	$(call each_line,--quiet -pl backend install -Dmaven.test.skip)

release: tools .cache/zig .cache/qemu ## Write the jars for Linux x86-64 and aarch64, and checksums
	scripts/build-release-libraries target/native-release
	rm -rf dist
	$(MAKE) package NATIVE=target/native-release
	cd dist && sha256sum *.jar > SHA256SUMS

demo: bench-classes ## Run a job through a failure on Thalweg and on RocksDB
	@$(BENCH_JAVA) org.thalweg.bench.Demo $(ARGS)

bench: bench-classes ## Run the benchmarks; ARGS=--help lists the choices
	@$(BENCH_JAVA) org.thalweg.bench.Bench $(ARGS)

bench-s3: bench-classes .cache/seaweedfs ## Measure a rescale from an S3 server
	$(MVN) --quiet -Dflink.line=$(LINE) -pl bench dependency:copy@s3-plugin
	@AWS_EC2_METADATA_DISABLED=true $(BENCH_JAVA) \
	    -Dbench.s3-plugin=$(BENCH_TARGET)/flink-s3-fs-hadoop.jar org.thalweg.bench.Bench H-s3 $(ARGS)

test: test-rust test-java test-e2e ## Run the four targets below, the last on one line
	$(MAKE) test-s3 LINES=$(firstword $(LINES))

test-rust: tools ## Test the engine
	cargo test --workspace --locked

test-java: native ## Test the backend on an embedded Flink
	$(call each_line,--projects '!e2e' test)

test-e2e: jar $(DISTRIBUTIONS) $(PYFLINKS) ## Test the jars on Flink's distribution
	$(call each_line,-pl e2e test -Dtest.tags='!soak & !s3')

test-s3: jar $(DISTRIBUTIONS) .cache/seaweedfs ## Test the jars against an S3 server
	$(call each_line,-pl e2e test -Dtest.tags=s3)

soak: jar $(DISTRIBUTIONS) test-s3 ## Run the full-size tests
	cargo test --release --workspace --locked -- --ignored
	$(call each_line,-Psoak test)

lint: tools ## Check formatting, and run clippy, Error Prone and NullAway
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	$(call each_line,-Plint test-compile)

format: tools ## Format the code
	cargo fmt --all
	$(MVN) --quiet spotless:apply

clean: ## Remove what was built, and keep what was fetched
	rm -rf dist target */target

tools:
	@scripts/require cargo cc javac mvn $(PYTHON)

native: tools
	scripts/build-library $(NATIVE)

# Maven never removes a resource that it has copied, so libraries of an earlier build go first.
package:
	rm -rf backend/target/flink-*/classes/org/thalweg/native
	$(call each_line,--quiet -pl backend package -Dmaven.test.skip)
	mkdir -p dist
	cp $(foreach line,$(LINES),backend/target/flink-$(line)/thalweg-$(VERSION)-flink-$(line).jar) dist

BENCH_TARGET = bench/target/flink-$(LINE)
BENCH_JAVA   = java $(shell grep -o -e '--add-opens=.*' pom.xml) \
               -cp $(BENCH_TARGET)/classes:$$(cat $(BENCH_TARGET)/classpath.txt)

bench-classes: native
	$(MVN) --quiet -Dflink.line=$(LINE) -pl bench -am package -Dmaven.test.skip \
	    dependency:build-classpath -Dmdep.outputFile=target/flink-$(LINE)/classpath.txt

.cache/%:
	scripts/fetch $*
