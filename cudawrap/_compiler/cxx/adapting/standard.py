"""The standard library as device code gets it: C's part from our headers, C++'s from libcu++."""

import re
from collections.abc import Iterable

from cudawrap._compiler.child import libraries
from cudawrap._compiler.cxx import search_path

_C_HEADERS = "assert ctype errno float inttypes limits math stdarg stdbool stddef stdint stdio "
_C_HEADERS += "stdlib string time"
_IN_LIBCUXX = """algorithm array atomic barrier bit bitset chrono complex concepts functional
    initializer_list iterator latch limits mdspan memory new numbers numeric optional ranges ratio
    semaphore source_location span string_view tuple type_traits utility variant version"""

# What takes the place of each header; a C++ one needs nothing, since its names are fetched by use.
HEADERS = {
    **{f"{name}.h": f"{name}.h" for name in (*_C_HEADERS.split(), "memory")},
    **{f"c{name}": f"{name}.h" for name in _C_HEADERS.split()},
    **dict.fromkeys(_IN_LIBCUXX.split(), ""),
}

# The first header of libcu++ whose pattern fits a name declares it. Each takes a second to parse.
_NAMES = {
    "limits": "numeric_limits|float_round_style",
    "__algorithm/{}.h": r"""min|max|minmax|clamp|(min|max|minmax)_element|(all|any|none)_of
        |binary_search|(lower|upper)_bound|equal|equal_range|copy(_n|_if|_backward)?|fill(_n)?
        |count(_if)?|find(_if|_if_not)?|for_each(_n)?|generate(_n)?|transform|reverse|rotate
        |is_sorted|iter_swap|swap_ranges|sort|partial_sort|partition|unique|merge|remove(_if)?
        |replace(_if)?|(make|push|pop|sort)_heap|lexicographical_compare|mismatch""",
    "type_traits": r"""(is|has|add|remove)_\w+|make_(un)?signed(_t)?|(true|false)_type|void_t
        |(integral|bool)_constant|(conjunction|disjunction|negation|alignment_of|extent|rank)(_v)?
        |(enable_if|conditional|decay|common_type|underlying_type|invoke_result|result_of
        |aligned_storage|type_identity)(_t)?""",
    "utility": r"""pair|make_pair|swap|exchange|declval|as_const|to_underlying|unreachable
        |(make_)?(index|integer)_sequence|index_sequence_for|in_place(_t)?|cmp_\w+""",
    "tuple": r"""tuple|make_tuple|tie|get|apply|ignore|forward_as_tuple|tuple_cat
        |tuple_size(_v)?|tuple_element(_t)?""",
    "array": "array|to_array",
    "span": "span|dynamic_extent",
    "mdspan": r"mdspan|submdspan|d?extents|layout_(left|right|stride)|full_extent",
    "complex": "complex|real|imag|arg|norm|conj|proj|polar|complex_literals",
    "functional": r"""plus|minus|multiplies|divides|modulus|negate|(not_)?equal_to|identity
        |(less|greater)(_equal)?|logical_(and|or|not)|bit_(and|or|xor|not)|invoke|c?ref
        |reference_wrapper""",
    "numeric": r"""accumulate|reduce|transform_reduce|inner_product|iota|partial_sum|gcd|lcm
        |adjacent_difference|(in|ex)clusive_scan|midpoint""",
    "iterator": r"""c?r?(begin|end)|s?size|data|empty|distance|advance|next|prev|iterator_traits
        |reverse_iterator|\w+_iterator_tag""",
    "bit": r"bit_(cast|ceil|floor|width)|popcount|count[lr]_(zero|one)|rot[lr]|byteswap|endian",
    "optional": "optional|make_optional|nullopt(_t)?",
    "variant": "variant|visit|holds_alternative|get_if|monostate",
    "atomic": r"atomic(_ref|_flag|_thread_fence)?|memory_order\w*",
    "concepts": r"same_as|convertible_to|derived_from|(un)?signed_integral|integral|floating_point",
    "cstring": r"mem(cmp|move|chr)|str(len|n?cmp|n?cpy|r?chr)",
    "cstddef": "byte|to_integer|max_align_t",
    "cmath": "lerp",
    "ratio": "ratio|milli|micro|nano",
    "memory": "addressof|assume_aligned",
    **{
        name: name
        for name in ("bitset", "chrono", "numbers", "ranges", "string_view", "source_location")
    },
}
_NAMESPACES = ("chrono", "numbers", "ranges", "complex_literals")


def header_of(name: str) -> str | None:
    """The header of libcu++ that declares `std::name`."""
    for header, pattern in _NAMES.items():
        if re.fullmatch(pattern, name, re.X):
            return f"cuda/std/{header.format(name)}"
    return None


def prelude(names: Iterable[str], users_own: Iterable[str]) -> str:
    """Includes our headers, with the user's own names hidden, and libcu++'s for `names`."""
    hidden, folders = sorted(users_own), libraries.header_folders()
    headers = sorted({header for name in names if (header := header_of(name))})
    lines = [
        *(f"#define {name} __cudawrap_{name}" for name in hidden),
        "#include <cudawrap/prelude.h>",
        *(f"#undef {name}" for name in hidden),
        *(f"#include <{header}>" for header in headers if search_path.holds(folders, header)),
    ]
    return "".join(f"{line}\n" for line in lines)


def declarations(names: Iterable[str]) -> str:
    """Puts each name into `std`, one a line."""
    lines = []
    for name in sorted(names):
        if name in _NAMESPACES:
            lines.append(f"namespace std {{ namespace {name} = ::cuda::std::{name}; }}")
        else:
            lines.append(f"namespace std {{ using ::cuda::std::{name}; }}")
        if name == "complex":
            lines.append("#include <cudawrap/complex_functions.h>")
    return "".join(f"{line}\n" for line in lines)


def declared_in(excerpt: str) -> str | None:
    """The name, if an error's excerpt is a line of `declarations`."""
    found = re.search(r"(?m)^  namespace std \{ .*::cuda::std::(\w+); \}$", excerpt)
    return found[1] if found else None
