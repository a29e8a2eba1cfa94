# Needs Rust, a JDK (17 or newer), Maven and Python 3. Everything else is fetched into .cache/.

# The Flink lines to build and test, and the one that the demo and the benchmarks run on.
# Only the command line changes them: some shells export LINES, as the height of the terminal.
LINES   = 2.3 2.0 1.20
LINE    = 2.3
PYTHON ?= python3
export PYTHON

VERSION   := $(shell sed -n 's:.*<thalweg.version>\(.*\)<.*:\1:p' pom.xml)
FLINK_2.3  := 2.3.0
FLINK_1.20 := 1.20.5
# Tested by test-versions alone.
OLDER_FLINKS := 2.0.2 2.1.3 2.2.1
MAIN_LINES   := $(filter-out 2.0,$(LINES))
NATIVE    := target/native
MVN        = mvn --batch-mode --no-transfer-progress -Dnative.dir=$(abspath $(NATIVE))

DISTRIBUTIONS := $(foreach line,$(MAIN_LINES),.cache/flink-$(FLINK_$(line)))
PYFLINKS      := $(foreach line,$(MAIN_LINES),.cache/pyflink-$(FLINK_$(line)))
CROSS_TOOLS   := .cache/rust .cache/zig .cache/glibc .cache/qemu

# Runs Maven with the given arguments once for each main line, or for each of a second list.
each_line = for line in $(or $(2),$(MAIN_LINES)); do $(MVN) -Dflink.line=$$line $(1) || exit; done

# Maven never removes a resource that it has copied, so libraries of an earlier build go first.
each_jar = rm -rf backend/target/flink-*/classes/org/thalweg/native && \
           $(call each_line,--quiet -pl backend $(1) -Dmaven.test.skip,$(LINES))

.NOTPARALLEL:
.PHONY: help jar install release demo bench bench-s3 test test-rust test-java test-e2e test-s3 soak \
        test-versions test-aarch64 lint format clean native package bench-classes tools

help: ## List the targets
	@sed -n 's/^\([a-z0-9-]*\):.*## \(.*\)/\1|\2/p' Makefile | awk -F'|' '{ printf "  %-14s %s\n", $$1, $$2 }'

jar: native package ## Write the jars for this machine to dist/

install: native ## Install the jars in the local Maven repository
	$(call each_jar,install)

release: tools $(CROSS_TOOLS) ## Write the jars for Linux x86-64 and aarch64, and checksums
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

test-versions: $(OLDER_FLINKS:%=test-flink-%) ## Test the backend and the jars on Flink 2.0 to 2.2

# Flink 2.1's suites demand that switching TTL fails, although its RocksDB migrates the state.
# EvolutionTest checks that Thalweg does as RocksDB does.
CASES_2.1 := *Test,!*\#testRestoreTtlAndRegisterNonTtlStateCompatFailure+*AfterChangingTTLFrom*

# Modules that only tests use come from the nearest release in which they resolve.
test-flink-%: minor = $(basename $*)
test-flink-%: line = $(if $(filter 2.0,$(minor)),2.0,2.3)
test-flink-%: jar .cache/flink-%
	$(MVN) -pl backend test -Pcontract -Dflink.line=$(line) -Dflink.version=$* \
	    -Dtest='$(or $(CASES_$(minor)),*Test)' \
	    -Dflink.libraries.version=$(minor).0 -Dflink.extras.version=$(subst 2.2,2.1,$(minor)).0
	$(MVN) -pl e2e test -Ddistribution.version=$* -Dtest.tags='!pyflink' \
	    -Dthalweg.jar=$(abspath dist/thalweg-$(VERSION)-flink-$(line).jar) \
	    -Dtest=AdoptionTest,StockClusterTest,WrongJarTest

# The tests in process.rs stay out: here the process whose memory they measure is the emulator.
test-aarch64: export THALWEG_SEEDS ?= 0..4
test-aarch64: tools $(CROSS_TOOLS) ## Test the engine on an emulated aarch64, with few seeds
	scripts/cross-cargo aarch64 test -p thalweg-engine --test engine

soak: jar $(DISTRIBUTIONS) test-s3 test-versions ## Run the full-size tests, test-s3 and test-versions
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

package:
	$(call each_jar,package)
	mkdir -p dist
	rm -f dist/SHA256SUMS
	cp $(foreach line,$(LINES),backend/target/flink-$(line)/thalweg-$(VERSION)-flink-$(line).jar) dist

BENCH_TARGET = bench/target/flink-$(LINE)
BENCH_JAVA   = java $(shell grep -o -e '--add-opens=.*' pom.xml) \
               -cp $(BENCH_TARGET)/classes:$$(cat $(BENCH_TARGET)/classpath.txt)

bench-classes: native
	$(MVN) --quiet -Dflink.line=$(LINE) -pl bench -am package -Dmaven.test.skip \
	    dependency:build-classpath -Dmdep.outputFile=target/flink-$(LINE)/classpath.txt

.PRECIOUS: .cache/%
.cache/%:
	scripts/fetch $*
