# Builds and runs the C tests, one program per tests/test_*.c. VARIANT is sanitized, avx2 or arm64.
VARIANT ?= sanitized
OUT := ../build/cext/$(VARIANT)
CFLAGS := -std=c11 -g -I. -MMD -Wall -Wextra -Wpedantic -Wshadow -Wvla -Wstrict-prototypes -Werror
SANITIZE := -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all

ifeq ($(VARIANT),sanitized)
CFLAGS += -O1 $(SANITIZE)
else ifeq ($(VARIANT),avx2)
CFLAGS += -O3 -mavx2 -mfma
else ifeq ($(VARIANT),arm64)
CC := aarch64-linux-gnu-gcc
CFLAGS += -O3 -static
RUNNER := qemu-aarch64
else ifeq ($(VARIANT),fuzzer)
CC := clang
CFLAGS += -O2 $(SANITIZE) -fsanitize=fuzzer -fno-sanitize-coverage=trace-cmp
endif

OBJECTS := $(patsubst %.c,$(OUT)/%.o,$(filter-out tests/%,$(wildcard */*.c)))
TESTS := $(patsubst %.c,$(OUT)/%,$(wildcard tests/test_*.c))

test: $(TESTS)
	@set -e; for program in $^; do $(RUNNER) $$program; echo "ok $(VARIANT) $${program##*/}"; done

# Needs clang and its runtime (Debian: libclang-rt-14-dev).
FUZZ_SECONDS ?= 300
fuzz: $(OUT)/tests/fuzz
	@mkdir -p $(OUT)/corpus
	$< $(OUT)/corpus -max_len=256 -len_control=0 -max_total_time=$(FUZZ_SECONDS) -artifact_prefix=$(OUT)/

$(OUT)/tests/%: $(OUT)/tests/%.o $(OBJECTS)
	@$(CC) $(CFLAGS) $^ -lm -o $@

$(OUT)/%.o: %.c
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) -c $< -o $@

.PHONY: test fuzz
.SECONDARY:
-include $(wildcard $(OUT)/*/*.d)
