/* Reading small XML documents: Hadoop's configuration files, and web services' replies. */
#pragma once

#include "base/error.h"
#include "base/properties.h"

typedef struct XmlElement XmlElement;
typedef VECTOR(const XmlElement *) XmlElements;

/* The root element, which lasts as long as the arena. Nothing that the document refers to is
 * loaded. Fails with `code`. */
const XmlElement *xml_parse(Arena *arena, Slice text, ErrorCode code, Error *error);

/* Names are without their namespace. The rest take a NULL element as one with nothing in it. */
const char *xml_name(const XmlElement *element);
XmlElements xml_children(Arena *arena, const XmlElement *element, const char *name);
/* The first of that name, or NULL. */
const XmlElement *xml_child(const XmlElement *element, const char *name);
/* These three give NULL for what is absent. */
const char *xml_text(Arena *arena, const XmlElement *element);
const char *xml_child_text(Arena *arena, const XmlElement *element, const char *name);
const char *xml_attribute(Arena *arena, const XmlElement *element, const char *name);

/* Adds the properties of a file such as core-site.xml, with ${name} and ${env.NAME} replaced where
 * they are known. A missing file adds none. Fails with ERROR_BAD_ARGUMENT. */
MUST_USE bool xml_read_site_file(Arena *arena, const char *path, Properties *properties,
                                 Error *error);
