#pragma once

inline constexpr const char* sans_font = "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf";
inline constexpr const char* devanagari_font =
    "/usr/share/fonts/truetype/lohit-devanagari/Lohit-Devanagari.ttf";
inline constexpr const char* thai_font = "/usr/share/fonts/truetype/tlwg/Garuda.ttf";
/// It has two fonts of dingbats.
inline constexpr const char* postscript_fonts = "/usr/share/fonts/opentype/urw-base35";
