// What device code uses of OpenGL's headers.
#pragma once
#define __cudawrap_without_graphics

typedef signed char GLbyte;
typedef unsigned char GLubyte, GLboolean;
typedef short GLshort;
typedef unsigned short GLushort;
typedef int GLint, GLsizei;
typedef unsigned int GLuint, GLenum;
typedef float GLfloat;
typedef double GLdouble;
