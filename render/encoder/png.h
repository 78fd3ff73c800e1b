/* render/encoder/png.h: what a reader of our PNGs must know. */
#pragma once

/* The keyword of the iTXt chunk, never compressed, that holds the request. */
#define PNG_REQUEST_KEYWORD "fractile"
