#include "server/layers/descriptions.h"

#include <inttypes.h>
#include <math.h>

#include "render/memstream.h"
#include "server/xml.h"

#define XML_DECLARATION "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"

/* As in TileJSON, tile 0/0/0 stands for the square of Web Mercator. These are the figures of the
 * scale set GoogleMapsCompatible, in annex E.4 of WMTS. */
#define HALF_SIDE "20037508.3427892"
#define MAX_LATITUDE "85.0511287798066"
#define ROOT_SCALE 559082264.0287178
#define MERCATOR "urn:ogc:def:crs:EPSG::3857"

_Static_assert(1 << DZI_ROOT_LEVEL == TILE_SIDE, "a tile fills the root level");

char *dzi_text(const struct layer *layer)
{
    uint64_t side = (uint64_t)TILE_SIDE << layer_described_zooms(layer).max;
    char *text;
    return asprintf(&text,
                    XML_DECLARATION "<Image xmlns=\"http://schemas.microsoft.com/deepzoom/2008\" "
                                    "TileSize=\"%d\" Overlap=\"0\" Format=\"%s\">\n"
                                    "  <Size Width=\"%" PRIu64 "\" Height=\"%" PRIu64 "\"/>\n"
                                    "</Image>\n",
                    TILE_SIDE, layer_image_encoder(layer)->ending, side, side) < 0
               ? NULL
               : text;
}

static void write_layer(FILE *out, const struct layer *layer, const char *base)
{
    const struct encoder *encoder = layer_image_encoder(layer);
    struct zoom_range zooms = layer_described_zooms(layer);
    fputs("    <Layer>\n      <ows:Title>", out);
    xml_write_text(out, layer->title, SIZE_MAX);
    fprintf(
        out,
        "</ows:Title>\n"
        "      <ows:WGS84BoundingBox>\n"
        "        <ows:LowerCorner>-180 -" MAX_LATITUDE "</ows:LowerCorner>\n"
        "        <ows:UpperCorner>180 " MAX_LATITUDE "</ows:UpperCorner>\n"
        "      </ows:WGS84BoundingBox>\n"
        "      <ows:Identifier>%s</ows:Identifier>\n"
        "      <Style isDefault=\"true\"><ows:Identifier>default</ows:Identifier></Style>\n"
        "      <Format>%s</Format>\n"
        "      <TileMatrixSetLink><TileMatrixSet>zoom%u-%u</TileMatrixSet></TileMatrixSetLink>\n"
        "      <ResourceURL format=\"%s\" resourceType=\"tile\" template=\"",
        layer->name, encoder->media_type, zooms.min, zooms.max, encoder->media_type);
    xml_write_text(out, base, SIZE_MAX);
    fprintf(out, "/v1/layers/%s/{TileMatrix}/{TileCol}/{TileRow}.%s\"/>\n    </Layer>\n",
            layer->name, encoder->ending);
}

/* A set may claim a well-known scale set only if it starts at that set's first scale. */
static void write_matrix_set(FILE *out, struct zoom_range zooms)
{
    fprintf(out,
            "    <TileMatrixSet>\n"
            "      <ows:Identifier>zoom%u-%u</ows:Identifier>\n"
            "      <ows:SupportedCRS>" MERCATOR "</ows:SupportedCRS>\n",
            zooms.min, zooms.max);
    if (zooms.min == 0)
        fputs("      <WellKnownScaleSet>urn:ogc:def:wkss:OGC:1.0:GoogleMapsCompatible"
              "</WellKnownScaleSet>\n",
              out);
    for (unsigned z = zooms.min; z <= zooms.max; z++)
        fprintf(out,
                "      <TileMatrix>\n"
                "        <ows:Identifier>%u</ows:Identifier>\n"
                "        <ScaleDenominator>%.16g</ScaleDenominator>\n"
                "        <TopLeftCorner>-" HALF_SIDE " " HALF_SIDE "</TopLeftCorner>\n"
                "        <TileWidth>%d</TileWidth><TileHeight>%d</TileHeight>\n"
                "        <MatrixWidth>%u</MatrixWidth><MatrixHeight>%u</MatrixHeight>\n"
                "      </TileMatrix>\n",
                z, ldexp(ROOT_SCALE, -(int)z), TILE_SIDE, TILE_SIDE, 1U << z, 1U << z);
    fputs("    </TileMatrixSet>\n", out);
}

static void write_contents(FILE *out, const struct layers *layers, const char *base)
{
    bool written[DESCRIBED_MAX_ZOOM + 1][DESCRIBED_MAX_ZOOM + 1] = {0};
    for (size_t i = 0; i < layers->count; i++)
        write_layer(out, &layers->of[i], base);
    for (size_t i = 0; i < layers->count; i++) {
        struct zoom_range zooms = layer_described_zooms(&layers->of[i]);
        if (!written[zooms.min][zooms.max])
            write_matrix_set(out, zooms);
        written[zooms.min][zooms.max] = true;
    }
}

/* A service with the RESTful interface alone has no OperationsMetadata. */
char *wmts_text(const struct layers *layers, const char *base)
{
    struct memstream memory;
    FILE *out = memstream_open(&memory);
    if (!out)
        return NULL;
    fputs(XML_DECLARATION "<Capabilities xmlns=\"http://www.opengis.net/wmts/1.0\" "
                          "xmlns:ows=\"http://www.opengis.net/ows/1.1\" "
                          "xmlns:xlink=\"http://www.w3.org/1999/xlink\" version=\"1.0.0\">\n"
                          "  <ows:ServiceIdentification>\n"
                          "    <ows:Title>Fractile</ows:Title>\n"
                          "    <ows:ServiceType>OGC WMTS</ows:ServiceType>\n"
                          "    <ows:ServiceTypeVersion>1.0.0</ows:ServiceTypeVersion>\n"
                          "  </ows:ServiceIdentification>\n"
                          "  <Contents>\n",
          out);
    write_contents(out, layers, base);
    fputs("  </Contents>\n  <ServiceMetadataURL xlink:href=\"", out);
    xml_write_text(out, base, SIZE_MAX);
    fputs("/v1/wmts/1.0.0/WMTSCapabilities.xml\"/>\n</Capabilities>\n", out);
    return memstream_close(&memory, true);
}
