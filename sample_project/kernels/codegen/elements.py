"""The C type of each kind of element."""

TYPES = {"f32": "float", "f64": "double"}
TYPES.update(
    {
        f"{sign[:1] or 'i'}{bits}": f"{sign}int{bits}_t"
        for sign in ("", "u")
        for bits in (8, 16, 32, 64)
    }
)
