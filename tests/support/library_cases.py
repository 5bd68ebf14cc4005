"""The text that tests/library/values.cu and formats.cu must give, on the host and on a GPU."""

from harness import GPU, RUN, output

ALPHABET = ("abcdefghijklmnopqrstuvwxyz" * 58)[:1500]

# By scenario: stdout, and stderr with WHO for the origin of a log line.
VALUES = {
    "scalars": (
        "-1 4000000000 -9223372036854775808 18446744073709551615 5\n"
        f"-8 200 {1 << 100:#x}\n"
        "0.1 1e+100 0.0500000 true 65 '\\n'\n"
        "(null) 0x0 0x1234\n"
        "7 -1   on {}\n"
        "-a- **3.14**|\n"
        "no arguments, +00042\n",
        "",
    ),
    "odd_types": ("128 (128, 1)\n16777217 [1, 3] implicit\n128 128 4 [a, b]\n(0, 0, 0)\n", ""),
    "small_floats": ("1.5 2.25 0.5 -4\n(1, 0.25)\n", ""),
    "collections": (
        "(2, 3, 1) (1.0, 2.2) (-1, 2, 3, 4) (a, b, c)\n"
        "[[1, 2, 3], [4, 5, 6]] 1, 2, 3 01, 02, 03, 04, 05, 06\n"
        "   [0.5, 1.25]|[  0.5,  1.25]|[  0.50,   1.25]\n"
        'abc ab ["one", "t\\"wo"] [one, t"wo]\n'
        "[2, 3] []\n",
        "",
    ),
    "user_types": (
        "   2.000|ray(1, 2, 3) 4.2 m|    bar#3 <ray(1, 2, 3) 4.2 m>\n"
        "[   1:2   ] 1->2 ff 255\n"
        "bar#3 <ray(1, 2, 3) 4.2 m>    1:2\n"
        "1/2 3/4 off\n"
        "5/6\n",
        "",
    ),
    "streams": (
        "1 2.5 1e-07 1 3.14159\n"
        "ff ffff [a, b]\n"
        "0XFF 0\n"
        "3.14 2.000 1.234e+03\n"
        "   4243        12  3a...false+1\n"
        "value    7\n"
        "two\nlines and an open one",
        "255 256\n",
    ),
    "long_text": (f"  {ALPHABET}{list(range(300))}\n{ALPHABET}\n{ALPHABET}ff\n", ""),
    "run_time_formats": (
        "".join(
            f'devprint: bad format "{pattern}": {cause}; arguments: 1.5, "a"\n'
            for pattern, cause in [
                ("{:d} {}", "a field's type, sign, #, 0 or precision does not suit its argument"),
                ("{} {} {}", "the format needs more arguments than it is given"),
                ("{}", "the format has no {} for some of its arguments"),
                ("{} {", "a brace has no partner; write {{ or }} to print one"),
                ("{0} {}", "the format mixes {} with numbered fields such as {0}"),
                (
                    "{:q} {}",
                    "a field is not of the form "
                    "{[index][:[[fill]align][sign][#][0][width][.precision][type]]}",
                ),
                ("{0:{1}}", "a width or precision comes from an argument that is no integer"),
            ]
        )
        + "a 1.5\n"
        + 'devprint: bad format "{:{}}\\n": a width or precision is negative or over 2^28; '
        + "arguments: 1, -2\n",
        "",
    ),
    "logs": (
        "goes on\n",
        "[debug] values.cu:100 WHO: 1 call\n"
        "[info] values.cu:101 WHO: 2.2\n"
        "[warn] values.cu:102 WHO: careful\n"
        "[error] values.cu:103 WHO: failed\n",
    ),
}

MISSING_LIBRARY = "devprint: this program's output needs libdevprint.so"


def differences_from_libcxx(where: str) -> tuple[int, list[tuple[str, str, str]]]:
    """How many generated calls libc++ accepts, and the calls for which devprint differs from it."""
    expected = (GPU / "format_expected").read_bytes().decode(errors="backslashreplace")
    printed = output(RUN, GPU / "formats", "cases", where, GPU / "format_cases")
    ours = dict(each.split("\x1f", 1) for each in printed.split("\x1e")[1:])
    accepted = 0
    differences = []
    for number, each in enumerate(expected.split("\x1e")[:-1]):
        call, wanted = each.split("\x1f", 1)
        text = ours[str(number)][:-1]
        got = "error" if text.startswith("devprint: bad format") else f"={text}"
        accepted += wanted != "error"
        if got != wanted:
            differences.append((call, wanted, got))
    return accepted, differences
