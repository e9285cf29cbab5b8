# cmake -DSYMBOL=name -DINPUTS=a;b -DOUTPUT=name.c -P Embed.cmake: the files, joined, as a C string.
set(bytes "")
foreach(input IN LISTS INPUTS)
    file(READ "${input}" hex HEX)
    string(REGEX REPLACE "(..)" "0x\\1," hex "${hex}")
    string(APPEND bytes "${hex}")
endforeach()
# A browser drops carriage returns before it checks the hashes in the page's policy.
string(REPLACE "0x0d," "" bytes "${bytes}")
string(REPLACE "0x0a," "0x0a,\n" bytes "${bytes}")
file(WRITE "${OUTPUT}" "const unsigned char ${SYMBOL}[] = {\n${bytes}0};\n")
