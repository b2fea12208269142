// Next generates these declarations too, but only in a build, and types are checked without one.
/// <reference types="next" />
