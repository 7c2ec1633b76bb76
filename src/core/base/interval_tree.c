#include "core/base/interval_tree.h"

// A treap: ordered by start, and a heap by a hash of the serial.
static uint64_t priority(const cw_interval *node) {
    uint64_t mixed = node->serial * 0x9E3779B97F4A7C15;
    return (mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93;
}

static int side_for(const cw_interval *interval, const cw_interval *node) {
    return interval->begin != node->begin ? interval->begin > node->begin
                                          : interval->serial > node->serial;
}

static cw_interval *summarize(cw_interval *node) {
    node->last_end = node->end;
    node->first_serial = node->serial;
    for (int side = 0; side < 2; side++) {
        const cw_interval *child = node->children[side];
        if (child) {
            node->last_end = CW_MAX(node->last_end, child->last_end);
            node->first_serial = CW_MIN(node->first_serial, child->first_serial);
        }
    }
    return node;
}

void cw_interval_insert(cw_interval **tree, cw_interval *interval) {
    cw_interval *root = *tree;
    if (!root) {
        interval->children[0] = interval->children[1] = NULL;
        *tree = summarize(interval);
        return;
    }
    int side = side_for(interval, root);
    cw_interval_insert(&root->children[side], interval);
    cw_interval *child = root->children[side];
    if (priority(child) > priority(root)) {
        root->children[side] = child->children[!side];
        child->children[!side] = summarize(root);
        root = child;
    }
    *tree = summarize(root);
}

static cw_interval *merge(cw_interval *left, cw_interval *right) {
    if (!left || !right)
        return left ? left : right;
    if (priority(left) > priority(right)) {
        left->children[1] = merge(left->children[1], right);
        return summarize(left);
    }
    right->children[0] = merge(left, right->children[0]);
    return summarize(right);
}

void cw_interval_remove(cw_interval **tree, const cw_interval *interval) {
    cw_interval *root = *tree;
    if (root == interval) {
        *tree = merge(root->children[0], root->children[1]);
        return;
    }
    cw_interval_remove(&root->children[side_for(interval, root)], interval);
    summarize(root);
}

cw_interval *cw_interval_find(cw_interval *tree, size_t begin, size_t end, uint64_t before) {
    if (!tree || begin >= end || tree->last_end <= begin || tree->first_serial >= before)
        return NULL;
    if (tree->begin < end && begin < tree->end && tree->serial < before)
        return tree;
    cw_interval *found = cw_interval_find(tree->children[0], begin, end, before);
    return found || tree->begin >= end ? found
                                       : cw_interval_find(tree->children[1], begin, end, before);
}
