# Replaces UUIDs, the folders of FOLDERS (one a line) and the words of NAMES, in any letter case.
function hex(digits,    pattern) {
    while (digits-- > 0) pattern = pattern "[0-9a-fA-F]"
    return pattern
}

# Only where it is not part of a longer word.
function replace(text, old, new,    at, done, before, after) {
    while ((at = index(tolower(text), tolower(old))) > 0) {
        done = done substr(text, 1, at - 1)
        before = substr(done, length(done))
        after = substr(text, at + length(old), 1)
        done = done ((before after) ~ /[A-Za-z0-9_]/ ? substr(text, at, length(old)) : new)
        text = substr(text, at + length(old))
    }
    return done text
}

BEGIN {
    uuid = hex(8) "-" hex(4) "-" hex(4) "-" hex(4) "-" hex(12)
    split(ENVIRON["FOLDERS"], folder, "\n")
    folders = split("TMP BUNDLE HOME", label)
    names = split(ENVIRON["NAMES"], name)
}

{
    line = $0
    gsub(uuid, "UUID", line)
    for (i = 1; i <= folders; i++)
        if (length(folder[i]) > 1) line = replace(line, folder[i], label[i])
    for (i = 1; i <= names; i++) if (name[i] != "root") line = replace(line, name[i], "NAME")
    print line
}
