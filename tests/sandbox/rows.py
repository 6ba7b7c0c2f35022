def id_of(sb, table, **equal):
    return sb.rows(table, **equal)[0]["sys_id"]
