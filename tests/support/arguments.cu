// Kernels with spans, structs and tables. Those that loop have twins in
// ../fake_driver/twins_test.c, and do all their work in each thread, so they are launched with one.
// arguments.py puts the includes before them.

#define KERNEL extern "C" __global__ void

using cuda::std::layout_left;
using cuda::std::layout_right;
using cuda::std::layout_stride;
using cuda::std::span;
template <class T, class Layout>
using Grid = cuda::std::mdspan<T, cuda::std::dextents<int, 2>, Layout>;

struct Source {
    const int *data;
    int offset;
};

struct Job {
    Source input;
    span<int> out;
};

KERNEL run_job(Job job) {
    for (size_t i = 0; i < job.out.size(); i++)
        job.out[i] = job.input.data[i] + job.input.offset;
}

KERNEL sum_rows(const int *const *rows, int count, span<int> out) {
    for (size_t i = 0; i < out.size(); i++) {
        out[i] = 0;
        for (int row = 0; row < count; row++)
            out[i] += rows[row][i];
    }
}

// Adds 1 to the first row, 2 to the second, and so on.
KERNEL number_rows(int **rows, int count, int length) {
    for (int row = 0; row < count; row++)
        for (int i = 0; i < length; i++)
            rows[row][i] += row + 1;
}

template <class In> static __device__ void copy_grid(In in, Grid<int, layout_stride> out) {
    for (int i = 0; i < in.extent(0); i++)
        for (int j = 0; j < in.extent(1); j++)
            out(i, j) = in(i, j);
}

KERNEL copy_right(Grid<const int, layout_right> in, Grid<int, layout_stride> out) {
    copy_grid(in, out);
}

KERNEL copy_left(Grid<const int, layout_left> in, Grid<int, layout_stride> out) {
    copy_grid(in, out);
}

KERNEL copy_stride(Grid<const int, layout_stride> in, Grid<int, layout_stride> out) {
    copy_grid(in, out);
}
