// Takes from this process everything but its memory and its standard streams.
#pragma once

namespace postern::mime {

// Throws Error if the kernel refuses. Afterwards no file can be opened, with one exception: where
// the kernel has Landlock to draw the line, the files below `readable_folder` can be read.
void confine(const char* readable_folder = nullptr);

}  // namespace postern::mime
