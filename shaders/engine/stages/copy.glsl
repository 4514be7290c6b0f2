// Gives its input as it is. How that is read does the work: it may be packed, or lack an axis.
// offset: keeps

float process(ivec2 p) { return at(p); }
