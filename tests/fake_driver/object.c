// Handles, and the count of live objects of each kind.
#include "block.h"

#include <search.h>

static const char *const kind_names[KIND_COUNT] = {
    [KIND_CONTEXT] = "context", [KIND_STREAM] = "stream",
    [KIND_EVENT] = "event",     [KIND_MODULE] = "module",
    [KIND_POOL] = "pool",       [KIND_FUNCTION] = "function",
    [KIND_TEXTURE] = "texture", [KIND_GRAPH] = "graph",
    [KIND_NODE] = "node",       [KIND_EXECUTABLE] = "executable graph",
};

static void *objects;
static size_t costs[FAKE_MAX_DEVICES];
static uintptr_t last_handle = 0xFA4E00000000;

static int compare_handles(const void *left, const void *right) {
    const fake_object *a = left, *b = right;
    return (a->handle > b->handle) - (a->handle < b->handle);
}

void *fake_object_add(fake_object *object, fake_kind kind, fake_context *context,
                      void (*destroy)(void *self)) {
    last_handle += 16;
    *object =
        (fake_object){.handle = last_handle, .kind = kind, .context = context, .destroy = destroy};
    if (destroy)
        LIST_INSERT_HEAD(&context->owned, object, in_context);
    tsearch(object, &objects, compare_handles);
    fake.live[kind]++;
    if (kind == KIND_STREAM || kind == KIND_EVENT || kind == KIND_MODULE || kind == KIND_TEXTURE ||
        kind == KIND_EXECUTABLE)
        fake_object_charge(object, (size_t)fake.object_bytes);
    return (void *)object->handle;
}

bool fake_object_fits(void) {
    return fake_device_free_bytes(fake_context_current()->device) >= (size_t)fake.object_bytes;
}

void fake_object_charge(fake_object *object, size_t bytes) {
    object->charged_to = fake_context_current()->device;
    object->cost += bytes;
    costs[object->charged_to] += bytes;
}

size_t fake_objects_cost(CUdevice device) {
    return costs[device];
}

void fake_object_remove(fake_object *object) {
    costs[object->charged_to] -= object->cost;
    if (object->destroy)
        LIST_REMOVE(object, in_context);
    tdelete(object, &objects, compare_handles);
    fake.live[object->kind]--;
}

void *fake_object_find(const void *handle, fake_kind kind) {
    fake_object key = {.handle = (uintptr_t)handle};
    fake_object **found = tfind(&key, &objects, compare_handles);
    if (found && (*found)->kind == kind)
        return *found;
    fake_violation_report(CUDA_ERROR_INVALID_HANDLE, "%p is not a live %s", handle,
                          kind_names[kind]);
    return NULL;
}
