// Kernels that reach their arrays through spans, structs and lists.
#include <cuda/std/mdspan>
#include <cuda/std/span>
#define KERNEL extern "C" __global__ void
using namespace cuda::std;

KERNEL in_span(span<int> data, int i) {
    data[i] = 1;
}

KERNEL in_matrix(mdspan<int, dextents<int, 2>, layout_stride> matrix, int row, int column) {
    matrix(row, column) = 1;
}

struct Job {
    const int *in;
    int *outs[2];
    int table[3];
};

KERNEL in_struct(const __grid_constant__ Job job, int i, int which, int j) {
    job.outs[which][j] = job.in[i];
}

KERNEL in_parameter(const __grid_constant__ Job job, int i) {
    job.outs[0][0] = job.table[i];
}

KERNEL in_list(int *const *rows, int row, int i) {
    rows[row][i] = 1;
}

// It keeps the end of a row in memory, and that may be the start of the next.
KERNEL from_the_end(int *const *rows, int length) {
    int *volatile end = rows[0] + length;
    end[-1] = 1;
}
