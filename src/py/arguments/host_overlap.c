#include "py/arguments/host_overlap.h"

#include "py/arguments/span_shape.h"
#include "py/base/host.h"
#include "py/base/overlap.h"

static size_t alignment_mask(const cw_host_array *host) {
    size_t own = (size_t)PyDataType_ALIGNMENT(PyArray_DESCR(host->given)) - 1;
    return own | cw_parameter_pointer(host->place.parameter)->alignment_mask;
}

CW_COLD static int refuse(const cw_host_array *host, const char *why) {
    return cw_place_refuse(&host->place, PyExc_ValueError,
                           "a NumPy array that can be copied by itself", (PyObject *)host->given,
                           "It shares memory with another argument, %s.", why);
}

static bool is_usable_as_it_lies(const cw_host_array *host, const cw_layout *layout) {
    const cw_parameter *parameter = host->place.parameter;
    if ((uintptr_t)PyArray_DATA(host->given) & alignment_mask(host))
        return false;
    if (parameter->kind != CW_PARAMETER_SPAN)
        return host->is_plain;
    return !PyArray_ISBYTESWAPPED(host->given) &&
           cw_span_shape_store(parameter, layout, PyArray_ISWRITEABLE(host->given),
                               host->place.slot);
}

// Makes it a view of the other argument's memory, if a copy would miss or undo a write.
static int share_with(cw_host_array *host, cw_operand other) {
    cw_view view = {NULL, (uintptr_t)PyArray_DATA(host->given), cw_py_host_layout(host->given)};
    int shares =
        other.writes || host->span.writes ? cw_py_views_share_bytes(&other.array->view, &view) : 0;
    if (shares != 1)
        return shares;
    view.allocation = other.array->view.allocation;
    size_t start = view.allocation->resource.address;
    if (host->span.begin < start || host->span.end > start + view.allocation->size ||
        !is_usable_as_it_lies(host, &view.layout))
        return refuse(host, "but the kernel can't use that memory with this layout: pass a view of "
                            "the other argument instead");
    view.offset -= start;
    host->is_shared = true;
    host->on_device = cw_py_array_derive(other.array, &view, PyArray_DESCR(host->given), true);
    return cw_arguments_keep(host->place.arguments, host->on_device) ||
                   cw_place_add_array(&host->place, host->on_device, host->span.writes,
                                      cw_place_address(&host->place))
               ? -1
               : 0;
}

// Each that is shared joins the list of visible operands, so others may share with it in turn.
static int share(cw_call *call) {
    for (size_t i = 0; i < call->visible.count; i++)
        for (size_t j = 0; j < call->hosts.count; j++) {
            cw_host_array *host = &CW_ITEMS(&call->hosts, cw_host_array)[j];
            if (!host->is_shared && share_with(host, CW_ITEMS(&call->visible, cw_operand)[i]))
                return -1;
        }
    return 0;
}

static bool is_same_view(PyArrayObject *a, PyArrayObject *b) {
    return PyArray_DATA(a) == PyArray_DATA(b) && PyArray_SAMESHAPE(a, b) &&
           PyArray_CompareLists(PyArray_STRIDES(a), PyArray_STRIDES(b), PyArray_NDIM(a)) &&
           PyArray_EquivTypes(PyArray_DESCR(a), PyArray_DESCR(b));
}

// A repacked copy can't overlap another as the originals do. That matters if either is written.
static int separate(const cw_host_array *first, cw_host_array *second) {
    if (first->is_shared || second->is_shared || (first->is_plain && second->is_plain))
        return 0;
    if (is_same_view(first->copied, second->copied)) {
        second->leader = first;
        return 0;
    }
    int shares = cw_span_conflicts(first->span, second->span)
                     ? cw_py_hosts_share_bytes((PyObject *)first->given, (PyObject *)second->given)
                     : 0;
    return shares == 1 ? refuse(second, "and they are not both contiguous: upload their base with "
                                        "to_device(), and pass strided() views of that")
                       : shares;
}

// Plain arrays that touch, directly or not, become views of one buffer.
static void form_groups(cw_host_array *hosts, size_t count) {
    cw_host_array *leader = NULL;
    size_t end = 0, widest = 0;
    for (cw_host_array *host = hosts; host < hosts + count; host++) {
        if (!host->is_plain || host->is_shared || host->span.begin == host->span.end)
            continue;
        if (host->span.begin >= end) {
            leader = host;
            end = host->span.end;
            widest = alignment_mask(host);
            continue;
        }
        host->leader = leader;
        leader->group_end = end = CW_MAX(end, host->span.end);
        if (alignment_mask(host) > widest) {
            widest = alignment_mask(host);
            leader->padding = (leader->span.begin - host->span.begin) & widest;
        }
    }
}

static int check_aligned_in_group(const cw_host_array *host) {
    const cw_host_array *leader = host->leader ? host->leader : host;
    size_t offset = leader->padding + host->span.begin - leader->span.begin;
    return leader->group_end && offset & alignment_mask(host)
               ? refuse(host, "and they can't both be aligned as their elements need")
               : 0;
}

static int compare_addresses(const void *left, const void *right) {
    const cw_host_array *a = left, *b = right;
    return (a->span.begin > b->span.begin) - (a->span.begin < b->span.begin);
}

int cw_host_overlap_resolve(cw_arguments *arguments) {
    cw_host_array *hosts = arguments->call.hosts.items;
    size_t count = arguments->call.hosts.count;
    qsort(hosts, count, sizeof *hosts, compare_addresses);
    if (share(&arguments->call))
        return -1;
    for (size_t i = 0; i < count; i++)
        for (size_t j = i + 1; j < count && hosts[j].span.begin < hosts[i].span.end; j++)
            if (separate(&hosts[i], &hosts[j]))
                return -1;
    form_groups(hosts, count);
    for (size_t i = 0; i < count; i++)
        if (check_aligned_in_group(&hosts[i]))
            return -1;
    return 0;
}
