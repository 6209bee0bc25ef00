# What an instruction means to the recorder, by the name that nvdisasm gives it. Needs the
# variable architecture.

# Of the current line, with its modifiers.
function mnemonic(  name) {
    name = $2 ~ /^@/ ? $3 : $2
    sub(/;/, "", name)
    return name
}

function is(name, stems) {
    return name ~ "^(" stems ")(\\.|$)"
}

# enum rt_operation
function operation_of(name) {
    if (is(name, "LDG|STG") && name ~ /\.256/) return 0
    if (is(name, "LD|LDG|LDS|LDSM|[HIBQ]GMMA")) return 1
    if (is(name, "ST|STG|STS|STSM|STAS")) return 2
    if (is(name, "ATOM[GS]?|REDG?|REDAS|UBLKRED")) return name ~ /\.CAS/ ? 4 : 3
    if (is(name, "BAR")) return 5
    if (is(name, "CALL\\.ABS")) return 6
    if (is(name, "NOP|WARPSYNC")) return 7
    if (is(name, "LDGSTS|UBLKCP")) return 8
    if (is(name, "SYNCS|ARRIVES")) return 9
    if (is(name, "UCGABAR_ARV")) return 10
    return 0
}

function computes(name) {
    return is(name, "U?(F|FH)(ADD|MUL|FMA)2?|U?F(MNMX3?|SEL|SETP?|RND)|FCHK|FSWZADD|MUFU") ||
        is(name, "D(ADD|MUL|FMA|SETP)|H(ADD|MUL|FMA|MNMX|SETP?)2|VHMNMX|Q(ADD|MUL|FMA)4") ||
        is(name, "U?I(ABS|ADD3?|MAD|MUL|MNMX|SETP)|IDP|U?VI(ADD|ADDMNMX|MNMX3?)|VABSDIFF4?") ||
        is(name, "U?(BMSK|BREV|FLO|LEA|P?LOP3|POPC|PRMT|SEL|SGXT|SHF)|UCLEA|U?[FI]2[FI]P?") ||
        is(name, "[BDHIOQ]MMA|U?MOV|MOVM|MOV64IUR|U?P2U?R|U?R2U?P|R2UR|C?S2U?R|B2R") ||
        is(name, "SHFL|VOTEU?|MATCH|C?REDUX|ELECT|CSMTEST")
}

function controls(name) {
    return is(name, "BRA|(BRX|JMX)U?|JMP|CALL|RET|EXIT|KILL|BPT|U?LEPC|RPCMOV|YIELD|NANOSLEEP") ||
        is(name, "BSSY|BSYNC|BREAK|BMOV|ENDCOLLECTIVE|WARPGROUP(SET)?|PREEXIT|ACQBULK|ACQSHMINIT") ||
        is(name, "(LDG)?DEPBAR|(CGA)?ERRBAR|FENCE|UTMACMDFLUSH|PMTRIG") ||
        is(name, "SETCTAID|[GS]ETLMEMBASE|USETMAXREG|USETSHMSZ|UVIRTCOUNT")
}

function uses_other_memory(name) {
    return is(name, "U?LDC|LDCU|LDL|STL|QSPC|TXQ|TMML|FOOTPRINT|SUQUERY") ||
        (is(name, "CCTL[LT]?|UTMACCTL|UTMAPF|UBLKPF") && name !~ /\.RML2/)
}

# The scopes in which it releases and acquires, and whether it is a bar.arrive.
function order_of(name,  releases, acquires) {
    releases = !is(name, "MEMBAR") ? 0 : name ~ /\.(CTA|SM)/ ? 1 : name ~ /\.GPU/ ? 3 : 4
    acquires = releases ? 1 : is(name, "CCTL") && name ~ /\.IVALL$/ && name !~ /LDC/ ? 3 : 0
    return releases " " acquires " " is(name, "BAR\\.ARV")
}

# enum rt_unrecorded
function unrecorded_of(name) {
    if (is(name, "ATOMS\\.ARRIVE|UTCBAR") || (is(name, "ARRIVES") && architecture < 90)) return 4
    if (is(name, "MEMBAR|SYNCS|ARRIVES|UCGABAR_[A-Z]+")) return 0
    if (is(name, "UTMA(LDG|STG|REDG)|UMEMSETS")) return 64
    if (is(name, "UTC([HIOQ]MMA|CP|SHIFT|ATOMSWS)|LDTM|STTM")) return 128
    if (is(name, "TEX|TLD4?|TXD|SU(LD|ST|ATOM|RED)")) return 256
    return operation_of(name) || computes(name) || controls(name) || uses_other_memory(name) ? 0 : 512
}
