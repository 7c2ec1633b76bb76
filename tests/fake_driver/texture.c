// Texture objects over linear and pitched memory, and fetches from them.
#include "kernel.h"

#include <math.h>

typedef struct {
    fake_object object;
    bool pitched;
    CUdeviceptr address;
    CUarray_format format;
    size_t channels, width, height, pitch;
    CUDA_TEXTURE_DESC sampling;
} fake_texture;

static size_t channel_size(CUarray_format format) {
    switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8:
        return 1;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF:
        return 2;
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT:
        return 4;
    default:
        return 0;
    }
}

static size_t texel_size(const fake_texture *texture) {
    return channel_size(texture->format) * texture->channels;
}

// Integers of 8 and 16 bits become floats in [0, 1] or [-1, 1] unless that is turned off.
static bool gives_floats(const fake_texture *texture) {
    return texture->format == CU_AD_FORMAT_FLOAT || texture->format == CU_AD_FORMAT_HALF ||
           (channel_size(texture->format) < 4 &&
            !(texture->sampling.flags & CU_TRSF_READ_AS_INTEGER));
}

#define LIMIT(name)                                                                                \
    (size_t)fake_device_attribute(fake_context_current()->device, CU_DEVICE_ATTRIBUTE_##name)

static bool is_valid(const fake_texture *texture) {
    if (!texel_size(texture) || texture->channels == 3 || texture->channels > 4 ||
        !texture->width || !texture->height || texture->address % LIMIT(TEXTURE_ALIGNMENT) ||
        !fake_block_find(texture->address, 1))
        return false;
    if (!texture->pitched)
        return texture->width <= LIMIT(MAXIMUM_TEXTURE1D_LINEAR_WIDTH);
    return texture->width <= LIMIT(MAXIMUM_TEXTURE2D_LINEAR_WIDTH) &&
           texture->height <= LIMIT(MAXIMUM_TEXTURE2D_LINEAR_HEIGHT) &&
           texture->pitch <= LIMIT(MAXIMUM_TEXTURE2D_LINEAR_PITCH) &&
           texture->pitch % LIMIT(TEXTURE_PITCH_ALIGNMENT) == 0 &&
           texture->pitch >= texture->width * texel_size(texture) &&
           (texture->sampling.filterMode == CU_TR_FILTER_MODE_POINT || gives_floats(texture));
}

static void destroy_texture(void *self) {
    fake_object_remove(self);
    free(self);
}

FAKE_FUNCTION(cuTexObjectCreate, 5000, NEEDS_CONTEXT,
              (CUtexObject * handle, const CUDA_RESOURCE_DESC *resource,
               const CUDA_TEXTURE_DESC *sampling, const CUDA_RESOURCE_VIEW_DESC *view),
              (handle, resource, sampling, view)) {
    fake_texture texture = {.sampling = *sampling, .height = 1};
    if (resource->resType == CU_RESOURCE_TYPE_LINEAR) {
        texture.address = resource->res.linear.devPtr;
        texture.format = resource->res.linear.format;
        texture.channels = resource->res.linear.numChannels;
        texture.width = resource->res.linear.sizeInBytes / MAX(texel_size(&texture), 1);
    } else if (resource->resType == CU_RESOURCE_TYPE_PITCH2D) {
        texture.pitched = true;
        texture.address = resource->res.pitch2D.devPtr;
        texture.format = resource->res.pitch2D.format;
        texture.channels = resource->res.pitch2D.numChannels;
        texture.width = resource->res.pitch2D.width;
        texture.height = resource->res.pitch2D.height;
        texture.pitch = resource->res.pitch2D.pitchInBytes;
    }
    if (view || resource->flags || !is_valid(&texture))
        return CUDA_ERROR_INVALID_VALUE;
    if (!fake_object_fits())
        return CUDA_ERROR_OUT_OF_MEMORY;
    fake_texture *kept = memcpy(fake_heap_allocate(sizeof texture), &texture, sizeof texture);
    *handle = (CUtexObject)fake_object_add(&kept->object, KIND_TEXTURE, fake_context_current(),
                                           destroy_texture);
    return CUDA_SUCCESS;
}

FAKE_FUNCTION(cuTexObjectDestroy, 5000, NEEDS_CONTEXT, (CUtexObject handle), (handle)) {
    fake_texture *texture = fake_object_find((void *)handle, KIND_TEXTURE);
    if (!texture || texture->object.context != fake_context_current())
        return CUDA_ERROR_INVALID_VALUE;
    destroy_texture(texture);
    return CUDA_SUCCESS;
}

static const fake_texture *find_for_fetch(const fake_stream *stream, CUtexObject handle,
                                          bool pitched) {
    if (fake.sticky_error)
        return NULL;
    const fake_texture *texture = fake_object_find((void *)handle, KIND_TEXTURE);
    if (!texture)
        fake.sticky_error = CUDA_ERROR_ILLEGAL_ADDRESS;
    else if (texture->object.context != stream->object.context)
        fake_fault_report(CUDA_ERROR_ILLEGAL_ADDRESS, "a fetch from another context's texture");
    else if (texture->pitched != pitched)
        fake_fault_report(CUDA_ERROR_ILLEGAL_ADDRESS,
                          "tex1Dfetch is for linear memory, and tex2D for pitched");
    return fake.sticky_error ? NULL : texture;
}

static float half_to_float(uint32_t half) {
    int exponent = (int)(half >> 10 & 31);
    float fraction = (float)(half & 1023);
    float magnitude = exponent ? ldexpf(fraction + 1024, exponent - 25) : ldexpf(fraction, -24);
    if (exponent == 31)
        magnitude = half & 1023 ? NAN : INFINITY;
    return half >> 15 ? -magnitude : magnitude;
}

// Zero outside the texture.
static fake_texel read_texel(fake_stream *stream, const fake_texture *texture, long x, long y) {
    fake_texel texel = {0};
    if ((size_t)x >= texture->width || (size_t)y >= texture->height)
        return texel;
    size_t size = channel_size(texture->format);
    CUdeviceptr address =
        texture->address + (size_t)y * texture->pitch + (size_t)x * texel_size(texture);
    const void *bytes = fake_memory_access(stream, address, size, ACCESS_READ);
    if (bytes)
        memcpy(&texel, bytes, size);
    if (texture->format == CU_AD_FORMAT_HALF)
        return (fake_texel){.real = half_to_float((uint32_t)texel.integer)};
    if (size == 4)
        return texel;
    int largest = size == 1 ? UINT8_MAX : UINT16_MAX;
    if (texture->format == CU_AD_FORMAT_SIGNED_INT8 ||
        texture->format == CU_AD_FORMAT_SIGNED_INT16) {
        texel.integer -= texel.integer > largest / 2 ? largest + 1 : 0;
        largest /= 2;
    }
    if (gives_floats(texture))
        texel.real = fmaxf((float)texel.integer / (float)largest, -1);
    return texel;
}

fake_texel fake_texture_fetch(fake_stream *stream, CUtexObject handle, int index) {
    const fake_texture *texture = find_for_fetch(stream, handle, false);
    return texture ? read_texel(stream, texture, index, 0) : (fake_texel){0};
}

// Wrapping and mirroring need normalized coordinates, and clamp without them.
static long place_index(const fake_texture *texture, int axis, long index) {
    long extent = (long)(axis ? texture->height : texture->width);
    CUaddress_mode mode = texture->sampling.addressMode[axis];
    if (mode == CU_TR_ADDRESS_MODE_BORDER)
        return index;
    if (mode == CU_TR_ADDRESS_MODE_CLAMP ||
        !(texture->sampling.flags & CU_TRSF_NORMALIZED_COORDINATES))
        return MAX(0, MIN(index, extent - 1));
    long period = mode == CU_TR_ADDRESS_MODE_WRAP ? extent : 2 * extent;
    long phase = (index % period + period) % period;
    return phase < extent ? phase : period - 1 - phase;
}

static fake_texel sample_at(fake_stream *stream, const fake_texture *texture, float x, float y) {
    return read_texel(stream, texture, place_index(texture, 0, (long)floorf(x)),
                      place_index(texture, 1, (long)floorf(y)));
}

// The hardware keeps eight bits of it.
static float blend_weight(float coordinate) {
    return roundf((coordinate - floorf(coordinate)) * 256) / 256;
}

fake_texel fake_texture_sample(fake_stream *stream, CUtexObject handle, float x, float y) {
    const fake_texture *texture = find_for_fetch(stream, handle, true);
    if (!texture)
        return (fake_texel){0};
    if (texture->sampling.flags & CU_TRSF_NORMALIZED_COORDINATES) {
        x *= (float)texture->width;
        y *= (float)texture->height;
    }
    if (texture->sampling.filterMode == CU_TR_FILTER_MODE_POINT)
        return sample_at(stream, texture, x, y);
    x -= 0.5F;
    y -= 0.5F;
    float right = blend_weight(x), down = blend_weight(y);
    return (fake_texel){.real = (1 - right) * (1 - down) * sample_at(stream, texture, x, y).real +
                                right * (1 - down) * sample_at(stream, texture, x + 1, y).real +
                                (1 - right) * down * sample_at(stream, texture, x, y + 1).real +
                                right * down * sample_at(stream, texture, x + 1, y + 1).real};
}
