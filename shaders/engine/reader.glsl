// Template: the functions by which a stage reads one image.
$type ${name}_channel(ivec2 p, int c) { return $type($read); }
$type $name(ivec2 p) { int c = channel; return $type($read); }
$type $name(ivec2 p, int k) { return $type(${slot}_along($position, k)); }
