# CPack reads this for a build that is not fit for other machines.
message(FATAL_ERROR "This build is tuned to this machine, or sanitized. Use scripts/package, or "
    "configure with -DHOTLOOP_PORTABLE=ON.")
