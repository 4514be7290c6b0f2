// More tests for no data. valid(v), missing(v) and NO_DATA themselves need no include.

bool all_valid(vec2 v) { return valid(v.x) && valid(v.y); }
bool all_valid(vec3 v) { return all_valid(v.xy) && valid(v.z); }
bool all_valid(vec4 v) { return all_valid(v.xyz) && valid(v.w); }

float or_else(float v, float fallback) { return valid(v) ? v : fallback; }
