#ifndef YOLO_IMAGE_VECTORIZED_H_
#define YOLO_IMAGE_VECTORIZED_H_

// Compiles a function of plain integer loops for AVX2 and AVX-512 too, and lets the dynamic loader
// pick. The loader does so before ThreadSanitizer has started, which that does not survive.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && \
    !defined(__SANITIZE_THREAD__)
#define YOLO_VECTORIZED __attribute__((target_clones("arch=x86-64-v4", "avx2", "default")))
#else
#define YOLO_VECTORIZED
#endif

#endif  // YOLO_IMAGE_VECTORIZED_H_
