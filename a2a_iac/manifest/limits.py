"""How large a manifest may be. Each limit is far above real use: 1,000 agents are about half a megabyte."""

FILE_BYTES = 4_000_000
NESTING = 40
EXPANDED_SIZE = 10_000_000
"""Characters in a manifest directory once its anchors and variables are expanded."""
VALUE_SIZE = 40
"""What each value counts towards EXPANDED_SIZE besides its text, since even an empty one takes work."""
TEMPLATE_SOURCE = 20_000
TEMPLATE_OUTPUT = 100_000
TEMPLATE_STEP = 1_000_000
TEMPLATE_WORK = 25_000_000
"""Characters that one environment's expressions may handle in all. Compiling one counts about 5,000."""
SUGGESTIONS = 50
"""Errors that get a did-you-mean. Each compares with every key, so all of them would be quadratic."""

DESCRIBED = {
    "Size of one file": f"{FILE_BYTES:,} bytes",
    "Nesting of maps and lists, and of variables that use variables": f"{NESTING} levels",
    "All files, with anchors and variables expanded": (
        f"{EXPANDED_SIZE:,} characters, each value counting {VALUE_SIZE} besides its text"
    ),
    "One expression, or one value with `{% if %}`": f"{TEMPLATE_SOURCE:,} characters",
    "Text that templates add to one value": f"{TEMPLATE_OUTPUT:,} characters",
    "Work of one operator, filter or method": f"{TEMPLATE_STEP:,} characters handled",
    "Work of all expressions in one environment": (
        f"{TEMPLATE_WORK:,} characters handled: about 5,000 different expressions, bare variables aside"
    ),
}
