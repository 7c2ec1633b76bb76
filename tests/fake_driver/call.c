// The way into the driver: finding a function, and the checks that every call goes through.
#include "fake.h"
#include "race.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static fake_entry *entries;
static bool initialized, forked;
_Thread_local bool fake_in_host_function;

void fake_lock_take(void) {
    fake_race_hide();
    pthread_mutex_lock(&lock);
}

void fake_lock_drop(void) {
    pthread_mutex_unlock(&lock);
    fake_race_show();
}

static void after_fork_in_child(void) {
    fake_race_hide();
    pthread_mutex_init(&lock, NULL);
    forked = initialized;
    fake_race_show();
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

void fake_entry_add(fake_entry *entry, void *address) {
    entry->address = address;
    entry->next = entries;
    entries = entry;
}

fake_entry *fake_entry_find(const char *name) {
    fake_entry *entry = entries;
    while (entry && strcmp(entry->name, name) != 0)
        entry = entry->next;
    return entry;
}

static bool is_due_to_fail(const fake_entry *entry) {
    if (fake.fail_countdown <= 0 || (fake.fail_only && fake.fail_only != entry))
        return false;
    return --fake.fail_countdown == 0;
}

CUresult fake_call_begin(fake_entry *entry) {
    fake_lock_take();
    if (entry->needs == ALWAYS_WORKS)
        return CUDA_SUCCESS;
    if (fake_in_host_function)
        return fake_violation_report(CUDA_ERROR_NOT_PERMITTED, "a host node called %s",
                                     entry->name);
    entry->calls++;
    fake.calls++;
    if (forked || (entry->needs >= NEEDS_INIT && !initialized))
        return CUDA_ERROR_NOT_INITIALIZED;
    if (is_due_to_fail(entry)) {
        fake.failed = entry;
        return (CUresult)fake.fail_result;
    }
    if (entry->needs >= NEEDS_HEALTH && fake.sticky_error)
        return (CUresult)fake.sticky_error;
    return entry->needs == NEEDS_CONTEXT ? fake_context_check() : CUDA_SUCCESS;
}

CUresult fake_call_end(CUresult status) {
    fake_lock_drop();
    return status;
}

void fake_outputs_spoil(const fake_entry *entry, const fake_output outputs[5]) {
    // Its nodes are inputs, though they are not const.
    if (strcmp(entry->name, "cuStreamUpdateCaptureDependencies") == 0)
        return;
    for (int i = 0; i < 5; i++)
        if (outputs[i].size && outputs[i].place)
            memset(outputs[i].place, 0x7B, outputs[i].size);
}

CUresult fake_violation_report(CUresult status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fake.last_violation, sizeof fake.last_violation, format, arguments);
    va_end(arguments);
    fprintf(stderr, "fake driver violation: %s\n", fake.last_violation);
    fake.violations++;
    return status;
}

void *fake_heap_allocate(size_t size) {
    void *memory = calloc(1, MAX(size, 1));
    if (!memory) {
        perror("fake driver");
        abort();
    }
    return memory;
}

FAKE_FUNCTION(cuInit, 2000, NEEDS_NOTHING, (unsigned flags), (flags)) {
    if (flags)
        return CUDA_ERROR_INVALID_VALUE;
    if (fake.init_result)
        return (CUresult)fake.init_result;
    if (fake.device_count == 0)
        return CUDA_ERROR_NO_DEVICE;
    initialized = true;
    return CUDA_SUCCESS;
}

// The toolkit's stub library gives this answer to everything, not only to cuInit.
static bool is_stub(void) {
    return fake.init_result == CUDA_ERROR_STUB_LIBRARY;
}

FAKE_EXPORT CUresult cuDriverGetVersion(int *driverVersion) {
    if (is_stub())
        return CUDA_ERROR_STUB_LIBRARY;
    *driverVersion = (int)fake.driver_version;
    return CUDA_SUCCESS;
}

// Stricter than the real one, which would hand out a function with other arguments.
FAKE_EXPORT CUresult cuGetProcAddress_v2(const char *symbol, void **pfn, int cudaVersion,
                                         cuuint64_t flags,
                                         CUdriverProcAddressQueryResult *symbolStatus) {
    *pfn = NULL;
    if (is_stub())
        return CUDA_ERROR_STUB_LIBRARY;
    if (cudaVersion > fake.driver_version || flags > CU_GET_PROC_ADDRESS_LEGACY_STREAM)
        return CUDA_ERROR_INVALID_VALUE;
    const fake_entry *entry = fake_entry_find(symbol);
    CUdriverProcAddressQueryResult found = CU_GET_PROC_ADDRESS_SUCCESS;
    const char *missing = getenv("FAKE_CUDA_MISSING");
    if (!entry || (missing && strncmp(symbol, missing, strlen(missing)) == 0))
        found = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    else if (entry->version != cudaVersion)
        found = CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
    else
        *pfn = entry->address;
    if (symbolStatus)
        *symbolStatus = found;
    return CUDA_SUCCESS;
}
