#!/bin/sh
# Each constant, size and offset in c.inc equals that in ritz.h: one program in each language
# prints them all.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

awk -v c="$work/c" -v f="$work/f" '
function show(label, in_c, in_fortran) {
    printf "printf(\"%s %%ld\\n\", (long)%s);\n", label, in_c >c
    printf "print \"(a, 1x, i0)\", \"%s\", &\n%s\n", label, in_fortran >f
}
function address(of) { return "transfer(c_loc(" of "), 0_c_intptr_t)" }
/type, bind/ {
    type = $NF
    print "block\ntype(" type "), target :: x" >f
    show(type, "sizeof(" type ")", "c_sizeof(x)")
    next
}
/end type/ { print "end block" >f; type = "" }
/enumerator/ || type {
    sub(/.*:: /, "")
    for (i = split($0, names, /, /); i > 0; i--) {
        name = names[i]
        sub(/[ (].*/, "", name)
        if (type)
            show(type "." name, "offsetof(" type ", " name ")", address("x%" name) " - " address("x"))
        else
            show(name, name, name)
    }
}' "${srcdir:?}/bindings/fortran/c.inc"

{ printf '#include <ritz.h>\nint main(void) {\n'; cat "$work/c"; echo '}'; } >"$work/in_c.c"
{ echo 'use ritz_c'; cat "$work/f"; echo end; } >"$work/in_fortran.f90"
$CC -I"$srcdir/lib" "$work/in_c.c" -o "$work/in_c"
$FC -I. "$work/in_fortran.f90" -o "$work/in_fortran"
"$work/in_c" >"$work/ritz.h.txt"
"$work/in_fortran" >"$work/c.inc.txt"
grep -q ritz_solver_options.tolerance "$work/c.inc.txt"
diff -u "$work/ritz.h.txt" "$work/c.inc.txt"
