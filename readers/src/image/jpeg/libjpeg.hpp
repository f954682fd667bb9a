#pragma once

#include <cstdio>

// jpeglib.h needs <cstdio> before it.
#include <jpeglib.h>
