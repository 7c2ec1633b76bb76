#include "core/base/device_traits.h"

int cw_device_traits_read(cw_device_traits *traits, CUdevice device) {
    int pools = 0, registers = 0, same_address = 0, integrated = 0, processors = 0, threads = 0;
    const struct {
        int *value;
        CUdevice_attribute attribute;
    } queries[] = {
        {&pools, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED},
        {&registers, CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED},
        {&same_address, CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM},
        {&integrated, CU_DEVICE_ATTRIBUTE_INTEGRATED},
        {&processors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
        {&threads, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR},
    };
    for (size_t i = 0; i < sizeof queries / sizeof *queries; i++)
        if (CW_CALL(cuDeviceGetAttribute, queries[i].value, queries[i].attribute, device))
            return -1;
    *traits = (cw_device_traits){.has_pools = pools,
                                 .registers_host_memory = registers && same_address,
                                 .is_integrated = integrated,
                                 .resident_threads = (size_t)processors * (size_t)threads};
    return 0;
}
