// nvJitLink, opened at run time.
#pragma once

#include <nvJitLink.h>

extern struct cw_nvjitlink_table {
    __typeof__(nvJitLinkVersion) *Version;
    __typeof__(nvJitLinkCreate) *Create;
    __typeof__(nvJitLinkDestroy) *Destroy;
    __typeof__(nvJitLinkAddData) *AddData;
    __typeof__(nvJitLinkComplete) *Complete;
    __typeof__(nvJitLinkGetLinkedCubinSize) *GetLinkedCubinSize;
    __typeof__(nvJitLinkGetLinkedCubin) *GetLinkedCubin;
    __typeof__(nvJitLinkGetLinkedPtxSize) *GetLinkedPtxSize;
    __typeof__(nvJitLinkGetLinkedPtx) *GetLinkedPtx;
    __typeof__(nvJitLinkGetErrorLogSize) *GetErrorLogSize;
    __typeof__(nvJitLinkGetErrorLog) *GetErrorLog;
    __typeof__(nvJitLinkGetInfoLogSize) *GetInfoLogSize;
    __typeof__(nvJitLinkGetInfoLog) *GetInfoLog;
} cw_nvjitlink;

// Fills cw_nvjitlink from the library at `path`. Returns NULL, or the loader's complaint.
const char *cw_nvjitlink_load(const char *path);
