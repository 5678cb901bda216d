import java.sql.*;
import java.util.*;

/** Prints what Connector/J tells of the table `people`, for each URL and database given. */
public class Browse {
    static void show(String name, ResultSet rows, String... columns) throws SQLException {
        List<String> lines = new ArrayList<>();
        while (rows.next()) {
            StringJoiner line = new StringJoiner(" ");
            for (String column : columns) {
                line.add(String.valueOf(rows.getString(column)));
            }
            lines.add(line.toString());
        }
        System.out.println(name + "=" + String.join("|", lines));
    }

    static void browse(Connection connection) throws SQLException {
        String database = connection.getCatalog();
        DatabaseMetaData meta = connection.getMetaData();
        show("catalogs", meta.getCatalogs(), "TABLE_CAT");
        show("tables", meta.getTables(database, null, "%", new String[] {"TABLE", "VIEW"}),
            "TABLE_NAME", "TABLE_TYPE");
        show("columns", meta.getColumns(database, null, "people", "%"),
            "COLUMN_NAME", "TYPE_NAME", "COLUMN_SIZE");
        show("primary", meta.getPrimaryKeys(database, null, "people"), "COLUMN_NAME");
        show("indexes", meta.getIndexInfo(database, null, "people", false, true),
            "INDEX_NAME", "COLUMN_NAME");
        show("row identifier", meta.getBestRowIdentifier(database, null, "people", 0, true),
            "COLUMN_NAME");
        show("imported", meta.getImportedKeys(database, null, "people"), "FK_NAME");
        show("exported", meta.getExportedKeys(database, null, "people"), "FK_NAME");
        show("versions", meta.getVersionColumns(database, null, "people"), "COLUMN_NAME");
        show("procedures", meta.getProcedures(database, null, "%"), "PROCEDURE_NAME");
        show("functions", meta.getFunctions(database, null, "%"), "FUNCTION_NAME");
        System.out.println("keywords=" + meta.getSQLKeywords());
        System.out.println("user=" + meta.getUserName());

        connection.setAutoCommit(false);
        connection.setReadOnly(true);
        connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
        try (PreparedStatement select =
                connection.prepareStatement("SELECT * FROM people WHERE name = ? AND score < ?")) {
            System.out.println("described=" + select.getMetaData().getColumnTypeName(3));
            select.setString(1, "\u00c5sa");
            select.setBigDecimal(2, new java.math.BigDecimal("1.51"));
            select.setFetchSize(1);
            show("row", select.executeQuery(), "id", "score", "born", "seen");
        }
        connection.commit();
    }

    public static void main(String[] urls) throws SQLException {
        for (String url : urls) {
            try (Connection connection = DriverManager.getConnection(url)) {
                browse(connection);
            }
            System.out.println();
        }
    }
}
