// NVRTC, opened at run time.
#pragma once

#include <nvrtc.h>

extern struct cw_nvrtc_table {
    __typeof__(nvrtcVersion) *Version;
    __typeof__(nvrtcGetErrorString) *GetErrorString;
    __typeof__(nvrtcCreateProgram) *CreateProgram;
    __typeof__(nvrtcDestroyProgram) *DestroyProgram;
    __typeof__(nvrtcAddNameExpression) *AddNameExpression;
    __typeof__(nvrtcCompileProgram) *CompileProgram;
    __typeof__(nvrtcGetLoweredName) *GetLoweredName;
    __typeof__(nvrtcGetPTXSize) *GetPTXSize;
    __typeof__(nvrtcGetPTX) *GetPTX;
    __typeof__(nvrtcGetLTOIRSize) *GetLTOIRSize;
    __typeof__(nvrtcGetLTOIR) *GetLTOIR;
    __typeof__(nvrtcGetProgramLogSize) *GetProgramLogSize;
    __typeof__(nvrtcGetProgramLog) *GetProgramLog;
} cw_nvrtc;

// Fills cw_nvrtc from the library at `path`. Returns NULL, or the loader's complaint.
const char *cw_nvrtc_load(const char *path);
