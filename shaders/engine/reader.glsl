// Template: the functions by which a stage reads one image.
$type ${name}_channel(ivec2 p, int c) { return $type($slot(p, c)); }
$type $name(ivec2 p) { return $type($slot(p, channel)); }
$type $name(ivec2 p, int k) { return $type(${slot}_along(p, k)); }
