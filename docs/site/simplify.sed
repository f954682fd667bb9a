# Sphinx cannot parse `friend T;` or designated initialisers, so the site shows {.width = 1} as {width = 1}.
/^ *friend [A-Za-z]+;/d
/^ *\/\/\//! s/([{ ])\.([a-z_]+ = )/\1\2/g

# Sphinx cannot parse an attribute that has a message.
s/ __attribute__\(\(.*\)\);/;/
