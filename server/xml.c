#include "server/xml.h"

#include <string.h>

/* XML cannot hold control characters, U+FFFE or U+FFFF, even escaped. */
void xml_write_text(FILE *out, const char *text, size_t most_bytes)
{
    for (size_t i = 0; text[i]; i++) {
        unsigned char byte = text[i];
        if (i >= most_bytes && (byte & 0xc0) != 0x80) {
            fputs("\u2026", out);
            return;
        }
        if (strncmp(text + i, "\ufffe", 3) == 0 || strncmp(text + i, "\uffff", 3) == 0)
            i += 2;
        else if (strchr("<>&\"", byte))
            fprintf(out, "&#%d;", byte);
        else
            fputc(byte < ' ' ? ' ' : byte, out);
    }
}
