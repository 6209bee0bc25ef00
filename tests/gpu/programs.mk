# Builds the GPU test programs in the current directory, from copies of their sources, so that
# recordings name this directory and not the checkout. TESTS is the tests directory.
NVCC ?= nvcc
ARCH ?= native
library = $(if $(shell grep -l '<$(1).h>' $<),-l$(2))
# wgmma needs Hopper's own target. -arch=sm_90a would also compile for plain sm_90, and fail.
capability = $(if $(filter native,$(ARCH)),$(shell nvidia-smi --query-gpu=compute_cap --format=csv,noheader))
comma := ,
number = $(subst .,,$(firstword $(capability) $(ARCH:sm_%=%)))
hopper = $(filter sm_90 sm_90a 9.0,$(ARCH) $(capability))
target = $(if $(and $(filter wgmma_% engines gemm,$@),$(hopper)),-arch=compute_90a -code=sm_90a$(comma)compute_90a,-arch=sm_$(number))
COMPILE = $(NVCC) $(target) -std=c++17 -I$(TESTS)/gpu $< -o $@ $(call library,cublas_v2,cublas) \
	$(call library,cuda,cuda) $(call library,nvrtc,nvrtc)

CASES := $(basename $(notdir $(wildcard $(TESTS)/cases/*.cu)))
FAULTY := $(basename $(notdir $(shell grep -l FIXED $(TESTS)/cases/*.cu)))
BUILDS := byte_halo_overlap.bare byte_halo_overlap.debug byte_halo_overlap.linked uninit_accumulator.bare \
	lock_missing_release.debug lock_missing_release.linked fence_look_back.linked

.PHONY: cases builds always
.SECONDARY:
.SUFFIXES:

cases: $(CASES) $(FAULTY:=.fixed)
builds: $(BUILDS)

copy = @cmp -s $< $@ || cp $< $@
%.cu: $(TESTS)/cases/%.cu always ; $(copy)
%.cu: $(TESTS)/gpu/%.cu always ; $(copy)
%.cu: $(TESTS)/probes/%.cu always ; $(copy)
%.cu: $(TESTS)/bench/%.cu always ; $(copy)
%.cu: $(TESTS)/bench/programs/%.cu always ; $(copy)

OTHERS := contend dependence engines faults filters host_calls many other_writers pipeline predicted \
	pressure primitives queued repeats robustness stalls stores
$(CASES) $(OTHERS): %: %.cu ; $(COMPILE) -lineinfo -g
dependence filters many pressure pressure.recursive queued repeats robustness: $(TESTS)/gpu/check.cuh
%.fixed: %.cu ; $(COMPILE) -lineinfo -g -DFIXED
%.recursive: %.cu ; $(COMPILE) -lineinfo -g -DRECURSIVE
%.compressed: %.cu ; $(NVCC) -arch=sm_$(number) -lineinfo -Xfatbin -compress-all $< -o $@
%.virtual: %.cu ; $(NVCC) -arch=compute_$(number) $< -o $@
%.older: %.cu ; $(NVCC) -arch=compute_75 $< -o $@
%.real: %.cu ; $(NVCC) -arch=compute_$(number) -code=sm_$(number) $< -o $@
%.ptx: %.cu ; $(NVCC) -arch=sm_$(number) -I$(TESTS)/gpu -lineinfo --ptx $< -o $@
%.bare: %.cu ; $(COMPILE)
%.debug: %.cu ; $(COMPILE) -G -g
%.linked: %.cu ; $(COMPILE) -lineinfo -rdc=true
workloads: workloads.cu ; $(COMPILE) -O3 -lineinfo
libraries: libraries.cu ; $(COMPILE) -lineinfo -g -lcufft

# The programs of tests/bench/whole.py.
WHOLE := gemm replay search solver sorter suite tiny
WHOLE_OPTIONS = -O3 -lineinfo -g -I$(TESTS)/bench/programs
$(WHOLE): %: %.cu ; $(COMPILE) $(WHOLE_OPTIONS)
particles: particles.cu gravity.cu ; $(COMPILE) $(WHOLE_OPTIONS) -rdc=true gravity.cu
$(WHOLE) particles: $(wildcard $(TESTS)/bench/programs/*.cuh) $(TESTS)/gpu/check.cuh
