// Each has a twin in ../fake_driver/twins_checked.c, and runs as one thread.
extern "C" __global__ void checked_put(int *data, long long i, int value) {
    data[i] = value;
}

// Unless it is endless or stopped, it counts that it ran.
extern "C" __global__ void checked_loop(int *count, int is_endless) {
    for (int turn = 0; turn < 2000; turn += !is_endless)
        __nanosleep(20);
    atomicAdd(count, 1);
}
