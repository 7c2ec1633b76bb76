// Loading modules, and finding their kernels and globals.
#include "kernel.h"

#include <elf.h>

static char *copy_name(const char *name, size_t length) {
    return memcpy(fake_heap_allocate(length + 1), name, length);
}

fake_function *fake_module_add_function(fake_module *module, const char *name, size_t length) {
    fake_function *function = fake_heap_allocate(sizeof *function);
    fake_object_add(&function->object, KIND_FUNCTION, module->object.context, NULL);
    function->name = copy_name(name, length);
    function->module = module;
    function->next = module->functions;
    module->functions = function;
    return function;
}

void fake_module_add_global(fake_module *module, const char *name, const void *initial,
                            size_t size) {
    fake_context *context = module->object.context;
    fake_block *block = fake_block_create(context->device, NULL, size);
    fake_object_add(&block->object, KIND_GLOBAL, context, NULL);
    if (initial)
        memcpy(fake_block_bytes(block, 0, size), initial, size);
    else
        memset(fake_block_bytes(block, 0, size), 0, size);
    fake_global *global = fake_heap_allocate(sizeof *global);
    *global = (fake_global){copy_name(name, strlen(name)), block, module->globals};
    module->globals = global;
}

fake_block *fake_module_find_global(const fake_module *module, const char *name) {
    for (const fake_global *global = module->globals; global; global = global->next)
        if (strcmp(global->name, name) == 0)
            return global->block;
    return NULL;
}

static void destroy_module(void *self) {
    fake_module *module = self;
    for (fake_function *function; (function = module->functions); free(function)) {
        module->functions = function->next;
        fake_object_remove(&function->object);
        free(function->name);
        free(function->parameters);
    }
    for (fake_global *global; (global = module->globals); free(global)) {
        module->globals = global->next;
        fake_object_remove(&global->block->object);
        fake_block_destroy(global->block);
        free(global->name);
    }
    fake_object_remove(&module->object);
    free(module);
}

FAKE_FUNCTION(cuModuleLoadData, 2000, NEEDS_CONTEXT, (CUmodule * handle, const void *image),
              (handle, image)) {
    if (!image)
        return CUDA_ERROR_INVALID_VALUE;
    if (!fake_object_fits())
        return CUDA_ERROR_OUT_OF_MEMORY;
    fake_module *module = fake_heap_allocate(sizeof *module);
    fake_object_add(&module->object, KIND_MODULE, fake_context_current(), destroy_module);
    CUresult status = strncmp(image, ELFMAG, SELFMAG) == 0 ? fake_cubin_read(module, image)
                                                           : fake_ptx_read(module, image);
    if (status) {
        destroy_module(module);
        return status;
    }
    for (fake_function *function = module->functions; function; function = function->next)
        fake_function_finish(function);
    *handle = (CUmodule)module->object.handle;
    return CUDA_SUCCESS;
}

// Waits for the context, as the real one does.
FAKE_FUNCTION(cuModuleUnload, 2000, NEEDS_CONTEXT, (CUmodule handle), (handle)) {
    CUresult status = fake_context_wait(fake_context_current());
    if (status)
        return status;
    fake_module *module = fake_object_find(handle, KIND_MODULE);
    if (!module)
        return CUDA_ERROR_INVALID_HANDLE;
    if (module->object.context != fake_context_current())
        return CUDA_ERROR_INVALID_CONTEXT;
    destroy_module(module);
    return CUDA_SUCCESS;
}

FAKE_FUNCTION(cuModuleGetFunction, 2000, NEEDS_CONTEXT,
              (CUfunction * found, CUmodule handle, const char *name), (found, handle, name)) {
    const fake_module *module = fake_object_find(handle, KIND_MODULE);
    if (!module)
        return CUDA_ERROR_INVALID_HANDLE;
    fake_function *function = module->functions;
    while (function && strcmp(function->name, name) != 0)
        function = function->next;
    if (!function)
        return CUDA_ERROR_NOT_FOUND;
    // A kernel's code is loaded only now.
    if (!function->object.cost && !fake_object_fits())
        return CUDA_ERROR_OUT_OF_MEMORY;
    if (!function->object.cost)
        fake_object_charge(&function->object, (size_t)fake.object_bytes);
    *found = (CUfunction)function->object.handle;
    return CUDA_SUCCESS;
}

FAKE_FUNCTION(cuModuleGetGlobal, 3020, NEEDS_CONTEXT,
              (CUdeviceptr * address, size_t *size, CUmodule handle, const char *name),
              (address, size, handle, name)) {
    const fake_module *module = fake_object_find(handle, KIND_MODULE);
    if (!module)
        return CUDA_ERROR_INVALID_HANDLE;
    const fake_block *block = fake_module_find_global(module, name);
    if (!block)
        return CUDA_ERROR_NOT_FOUND;
    if (address)
        *address = block->address;
    if (size)
        *size = block->size;
    return CUDA_SUCCESS;
}
