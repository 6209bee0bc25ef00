#!/bin/bash
# The patterns of --kernel-name and --kernel-name-exclude.
# shellcheck source=tests/selection/playing.sh
. "$(dirname "$0")/playing.sh"
kernels=(
    _Z5scalePfi                    # scale(float*, int)
    _Z9scale_allPf                 # scale_all(float*)
    _ZN2la4gemmIfLi128EEEvPT_      # void la::gemm<float, 128>(float*)
    _ZN2la4gemmIdLi64EEEvPT_       # void la::gemm<double, 64>(double*)
    _ZN12_GLOBAL__N_14fillEPA4_f   # (anonymous namespace)::fill(float (*) [4])
    triton_poi_fused_0             # not mangled
    _Z5applyIN2la5scaleEEvT_       # void apply<la::scale>(la::scale)
)

# matches CHOICES PATTERN...: each pattern alone makes these choices, and their opposite.
matches() {
    local pattern
    for pattern in "${@:2}"; do
        plays "$1" --kernel-name "$pattern" -- "${kernels[@]}"
    done
    plays "$(tr Rn nR <<<"$1")" --kernel-name-exclude "$2" -- "${kernels[@]}"
}

matches Rnnnnnn scale ' scale ' 'scale(float*, int)' 'scale(float *,int)' _Z5scalePfi \
    kne=_Z5scalePfi kernel_name=_Z5scalePfi 'regex=Pfi$'
matches RRnnnnn 'scale*' 'scale, scale_all' kne=_Z5scalePfi,kns=_all, $'\xef\xbb\xbfscale\r\n\r\nscale_all\r\n'
matches RRnnnnR kns=scale kernel_substring=scale KNS=scale '*scale*'
matches nnRRnnn gemm la::gemm 'la::*' 'gemm<*>' 'g?mm' 'regex=Li\d{2,3}E' 'regex=(?:If|Id)Li[\d]+'
matches nnRnnnn 'gemm<float, 128>' 'void la::gemm<float, 128>(float*)' 'gemm<float,*>' \
    'regex=Li[[:digit:]\d]{3}'
matches nnnnRnn fill '(anonymous namespace)::fill' 'fill(float (*) [4])'
matches nnnnnRn 'triton_*' kne=triton_poi_fused_0 'regex=^[\w]+_\d$' 'triton_poi_fused_[0-9]'
matches nnRnnRn 'gemm<float, 128>,triton*' 'kns=triton,regex=Li[0-9]{3,}E'
matches nnnnnnn kne=scale kns=la::gemm 'regex=gemm<' scal Scale a::gemm

plays RnRnnnn --kernel-name 'scale*' --kernel-name=gemm --kernel-name-exclude kns=all \
    --kernel-name-exclude '*double*' -- "${kernels[@]}"
plays ynRny --kernel-name scale -- wanted:scale wanted:other scale other wanted:scale

refused "kernel-name: bad regular expression 'a\(': Unmatched" --kernel-name 'regex=a('
refused "kernel-name-exclude: bad regular expression.*only \(\?: is" --kernel-name-exclude 'regex=(?!a)'
refused "'name=scale' has an unknown key; the keys are kernel_name" --kernel-name kns=a,name=scale
refused "nothing follows 'kns='" --kernel-name kns=
for pattern in '' ' ' ','; do
    refused 'kernel-name takes a pattern' --kernel-name scale --kernel-name "$pattern"
done
for pattern in 'regex:gemm' 'gemm|scale' '^gemm' 'gemm.*'; do
    refused 'looks like a regular expression.*regex=' --kernel-name "$pattern"
done
