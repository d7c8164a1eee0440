/* A call is a new process, and takes a page fault for each 64 KiB of the program that it touches.
   These patterns gather the code that it runs, which is otherwise spread over megabytes.
   One that no longer matches costs time, so a test checks the names of our modules.
   `.text.*` also takes the functions that the compiler files under `.text.unlikely`. */
SECTIONS {
  .text.call : {
    *(.text.main .text.*_ZN10cli_replay4main* .text._ZN10cli_replay8adapters3cli8dispatch*)
    *(.text._ZN10cli_replay3app9intercept*)
    *(.text.*_ZN10cli_replay6domain6replay* .text._ZN10cli_replay6domain7pattern*)
    *(.text._ZN10cli_replay6domain9redaction* .text._ZN10cli_replay6domain8scenario4meta*)
    *(.text._ZN10cli_replay8adapters3cli9intercept* .text.*_ZN10cli_replay8adapters3cli6wiring7Program3new*)
    *(.text._ZN10cli_replay8adapters7console*)
    *(.text._ZN10cli_replay8adapters2os4unix5files* .text._ZN10cli_replay8adapters2os4unix6output*)
    *(.text._ZN10cli_replay8adapters5state4file* .text._ZN10cli_replay8adapters5state6folder*)
    *(.text._ZN10cli_replay8adapters5state7session* .text._ZN10cli_replay8adapters5files4lock*)
    *(.text._ZN10cli_replay8adapters5state6sqlite* .text._ZN8rusqlite* .text._ZN*rusqlite..*)
    *(.text._ZN*cli_replay..adapters..state..* .text._ZN*cli_replay..adapters..callers..process..*)
    *(.text._ZN*cli_replay..ports..state..* .text._ZN*cli_replay..adapters..console..*)
    *(.text._ZN*cli_replay..ports..reporting..Reporter*4name*)
    *(.text._ZN4core3ptr*cli_replay..* .text._ZN4core3ptr*drop_in_place*alloc..string..*)
    *(.text._ZN*cli_replay..domain..text..bytes..* .text._ZN*cli_replay..domain..replay..*)
    *(.text._ZN10serde_core* .text._ZN10serde_json* .text._ZN*serde_json..* .text._ZN*DeserializeSeed*)
    *(.text._ZN5alloc7raw_vec* .text._ZN5alloc4sync* .text._ZN*14extend_trusted* .text._ZN*10dying_next*)
    *(.text._ZN*alloc..vec..Vec*core..clone..Clone* .text._ZN*core..iter..adapters..cloned..*)
    *(.text._ZN*core..iter..adapters..take..* .text._ZN*alloc..collections..btree..map..*)
    *(.text._ZN44_*core..fmt..Display* .text._ZN4bstr* .text._ZN6memchr*)
    *(.text.unlikely._ZN5alloc7raw_vec* .text.unlikely._ZN10serde_json4read* .text.*_ZN8foldhash*)
    /* The standard library's names are mangled in another way than ours. */
    *(.text.*_R*_5alloc7raw_vec* .text._R*_5alloc6string* .text._R*_5alloc3f* .text._R*___rust_alloc)
    *(.text._R*_4core3fmt* .text._R*_4core3str* .text.*_R*_10std_detect* .text._R*_4core9core_arch*)
    *(.text._R*_3std3env* .text._R*_3std2fs* .text._R*_3std4path* .text.*_R*_3std3sys*)
  }
}
INSERT BEFORE .text;
