#include <stdio.h>

int main(void)
{
    puts("fractile " FRACTILE_VERSION);
    return 0;
}
