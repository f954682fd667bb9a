#pragma once

inline constexpr const char* sans_font = "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf";
