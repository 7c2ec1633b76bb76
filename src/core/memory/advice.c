#include "core/memory/advice.h"

#include "core/order/operation.h"
#include "core/order/resource.h"

static CUmemLocation place_of(int location) {
    return location == CU_DEVICE_CPU
               ? (CUmemLocation){.type = CU_MEM_LOCATION_TYPE_HOST}
               : (CUmemLocation){.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = location};
}

static int explain(int status) {
    if (status && cw_error_last()->code == CUDA_ERROR_INVALID_DEVICE)
        cw_error_append(" This takes a device with concurrent managed access.");
    return status;
}

int cw_managed_advise(cw_access range, CUmem_advise advice, int location) {
    cw_op op;
    cw_access nothing = {.resource = range.resource};
    if (cw_op_hold(&op, &nothing))
        return -1;
    int status = cw_access_size(range) ? CW_CALL(cuMemAdvise, cw_access_address(range),
                                                 cw_access_size(range), advice, place_of(location))
                                       : 0;
    cw_op_abandon(&op);
    return explain(status);
}

int cw_managed_prefetch(cw_access range, int location, cw_stream *stream) {
    cw_op op = {
        .stream = stream, .accesses = &range, .access_count = 1, .unrecordable = "a prefetch"};
    if (cw_op_begin(&op))
        return -1;
    int status = cw_access_size(range)
                     ? CW_CALL(cuMemPrefetchAsync, cw_access_address(range), cw_access_size(range),
                               place_of(location), 0, stream->handle)
                     : 0;
    return explain(cw_op_end(&op, status));
}

int cw_managed_read_attributes(cw_access range, cw_range_attributes *attributes, int *accessed_by,
                               size_t count) {
    const struct {
        CUmem_range_attribute name;
        int *values;
        size_t count;
    } queries[] = {
        {CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY, &attributes->read_mostly, 1},
        {CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION, &attributes->preferred_location, 1},
        {CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION, &attributes->last_prefetch_location, 1},
        {CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY, accessed_by, count},
    };
    *attributes = (cw_range_attributes){0, CU_DEVICE_INVALID, CU_DEVICE_INVALID};
    for (size_t i = 0; i < count; i++)
        accessed_by[i] = CU_DEVICE_INVALID;
    cw_op op;
    cw_access nothing = {.resource = range.resource};
    if (cw_op_hold(&op, &nothing))
        return -1;
    int status = 0;
    for (size_t i = 0; status == 0 && cw_access_size(range) && i < sizeof queries / sizeof *queries;
         i++)
        status = CW_CALL(cuMemRangeGetAttribute, queries[i].values, queries[i].count * sizeof(int),
                         queries[i].name, cw_access_address(range), cw_access_size(range));
    cw_op_abandon(&op);
    return status;
}
