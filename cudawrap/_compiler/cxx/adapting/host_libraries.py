"""The libraries that run on the host alone, whose headers are set aside."""

import re
from typing import NamedTuple


class Library(NamedTuple):
    key: str
    headers: str  # a pattern for their names
    macros: str  # a pattern for what they may define: no condition on those can be decided
    brings: bool = False  # whether headers/cudawrap/<key>.h has what device code uses of them

    @property
    def marker(self) -> str:
        """A macro that is defined where one of the headers was to be included."""
        return f"__cudawrap_without_{self.key}"

    @property
    def stand_in(self) -> str:
        return f"#include <cudawrap/{self.key}.h>" if self.brings else f"#define {self.marker}"

    def may_define(self, macro: str) -> bool:
        return bool(re.fullmatch(self.macros, macro, re.X))


_LIBRARIES = (
    Library(
        "standard",
        r"""any|cfenv|charconv|clocale|codecvt|compare|condition_variable|coroutine|csetjmp|csignal
        |cuchar|cwchar|cwctype|deque|exception|execution|filesystem|format|forward_list|fstream
        |future|iomanip|ios|iosfwd|iostream|istream|list|locale|map|memory_resource|mutex|ostream
        |print|queue|random|regex|set|shared_mutex|sstream|stack|stdexcept|streambuf|string
        |system_error|thread|typeindex|typeinfo|unordered_(map|set)|valarray|vector|cxxabi\.h
        |(fenv|locale|setjmp|signal|wchar|wctype)\.h|bits/stdc\+\+\.h|experimental/\w+""",
        r"_?_GLIBCXX_\w+|__cpp_lib_\w+|FE_\w+|SIG[A-Z]{3,4}",
    ),
    Library(
        "posix",
        r"""(alloca|dirent|dlfcn|endian|err|execinfo|fcntl|getopt|glob|libgen|malloc|netdb|numa|poll
        |pthread|pwd|sched|semaphore|strings|syslog|termios|unistd|utime)\.h
        |(sys|arpa|net|netinet|linux|mach)/\w+\.h""",
        r"_POSIX_\w+|_SC_\w+|PTHREAD_\w+|O_DIRECT|MAP_(ANON|HUGE)\w*|PATH_MAX",
    ),
    Library(
        "windows",
        r"""(?i:(windowsx?|winsock2?|ws2tcpip|winternl|conio|direct|io|tchar|process|crtdbg|strsafe
        |aclapi|sddl|shellapi|shlobj|versionhelpers|initguid|mmsystem|wrl|wrl/[\w/]+|d3d\w+|dxgi\w*
        |directxmath|tlhelp32|psapi|cuda_d3d\w+)\.h)""",
        r"WINAPI\w*|WINVER|_WIN32_WINNT",
    ),
    Library("intrinsics", r"(\w+intrin|intrin|cpuid|arm_neon)\.h", r"_MM_\w+"),
    Library("openmp", r"omp\.h|openacc\.h|(oneapi/)?tbb/[\w/.]+", r"TBB_\w+"),
    Library("mpi", r"mpi\.h|mpi-ext\.h|nccl\.h", r"(O?MPI|MPIX|MPICH|NCCL)_\w+|OPEN_MPI|MPICH"),
    Library(
        "blas",
        r"(cublas|cusparse|cusolver|cudnn|cutensor|cudss)\w*\.h",
        r"_*(CUBLAS|CUSPARSE|CUSOLVER|CUDNN|CUTENSOR|CUDSS)\w+",
        brings=True,
    ),
    Library("fft", r"cufft\w*\.h", r"_*CUFFT\w+", brings=True),
    Library("curand", r"curand\.h|curand_mtgp32(_host|dc_p_11213)\.h", r"CURAND_(VER\w+|H_)"),
    Library(
        "nvidia",
        r"""(npp\w*|nvjpeg\w*|nvml|nvrtc|nvJitLink|nvvm|nvPTXCompiler|cupti\w*|cufile
        |cudla\w*|nvsci\w+|nvmedia_\w+|nvcuvid|NvInfer\w*|cuda_profiler_api|cudaProfiler
        |cuda_occupancy|nvToolsExt\w*)\.h|nvtx3/[\w.]+""",
        r"(NPP|NVJPEG|NVML|NVRTC|CUPTI|NVTX|NV_TENSORRT)_\w+",
    ),
    Library(
        "algorithms",
        r"cub/device/\w+\.cuh|cub/util_allocator\.cuh"
        r"|thrust/(?!(complex|pair|tuple|functional|version|detail/type_traits)\.h)[\w/]+\.h",
        r"(THRUST|CUB)_\w*VERSION",
    ),
    Library(
        "graphics",
        r"""(GL|GLES\d?|EGL|GLFW|GLUT|OpenGL|glad|vulkan|X11|SDL\d?|SFML)/[\w/.]+|SDL\w*\.h
        |cuda_(gl|egl|vdpau)_interop\.h|cuda(GL|EGL|VDPAU)\.h|(xf86drm\w*|drm\w*|gbm)\.h""",
        r"(GLX?|EGL|GLEW|GLFW|GLUT|VK|SDL)_[A-Z0-9]\w+",
        brings=True,
    ),
    Library("python", r"Python\.h|(pybind11|nanobind|numpy)/[\w/.]+", r"(PY|NPY|PYBIND11)_\w+"),
    Library(
        "torch",
        r"(torch|ATen|c10|THC)/[\w/.]+",
        r"(TORCH|AT|C10)_[A-Z]\w+",
        brings=True,
    ),
    Library(
        "others",
        r"""(opencv2?|boost|gtest|gmock|gflags|glog|benchmark|catch2|fmt|nlohmann|gsl)/[\w/.]+
        |(cblas|lapacke|mkl\w*|fftw3|hdf5|netcdf|png|jpeglib|tiffio|zlib|FreeImage|mex)\.h""",
        r"(CV|BOOST|GTEST|FMT|GSL|MKL|FFTW|H5|PNG|ZLIB)_[A-Z]\w+",
    ),
)


def library_of(header: str) -> Library | None:
    return next((each for each in _LIBRARIES if re.fullmatch(each.headers, header, re.X)), None)
