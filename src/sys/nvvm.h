// libnvvm, opened at run time.
#pragma once

#include <nvvm.h>

extern struct cw_nvvm_table {
    __typeof__(nvvmVersion) *Version;
    __typeof__(nvvmIRVersion) *IRVersion;
    __typeof__(nvvmGetErrorString) *GetErrorString;
    __typeof__(nvvmCreateProgram) *CreateProgram;
    __typeof__(nvvmDestroyProgram) *DestroyProgram;
    __typeof__(nvvmAddModuleToProgram) *AddModuleToProgram;
    __typeof__(nvvmLazyAddModuleToProgram) *LazyAddModuleToProgram;
    __typeof__(nvvmVerifyProgram) *VerifyProgram;
    __typeof__(nvvmCompileProgram) *CompileProgram;
    __typeof__(nvvmGetCompiledResultSize) *GetCompiledResultSize;
    __typeof__(nvvmGetCompiledResult) *GetCompiledResult;
    __typeof__(nvvmGetProgramLogSize) *GetProgramLogSize;
    __typeof__(nvvmGetProgramLog) *GetProgramLog;
} cw_nvvm;

// Fills cw_nvvm from the library at `path`. Returns NULL, or the loader's complaint.
const char *cw_nvvm_load(const char *path);
