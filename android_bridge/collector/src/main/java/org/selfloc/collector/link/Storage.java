package org.selfloc.collector.link;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.StandardCopyOption;

/** Text files in the app's private folder, written so that they survive a flat battery. */
public final class Storage {
    private final File folder;

    public Storage(File folder) {
        this.folder = folder;
    }

    /** Empty if there is no such file. */
    public String read(String name) throws IOException {
        File file = new File(folder, name);
        return file.exists() ? new String(Files.readAllBytes(file.toPath()), UTF_8) : "";
    }

    public void replace(String name, String text) throws IOException {
        File scratch = new File(folder, name + ".new");
        try (FileOutputStream stream = new FileOutputStream(scratch)) {
            stream.write(text.getBytes(UTF_8));
            stream.getFD().sync();
        }
        Files.move(scratch.toPath(), new File(folder, name).toPath(), StandardCopyOption.ATOMIC_MOVE);
    }

    public void append(String name, String text, boolean durably) throws IOException {
        try (FileOutputStream stream = new FileOutputStream(new File(folder, name), true)) {
            stream.write(text.getBytes(UTF_8));
            if (durably) {
                stream.getFD().sync();
            }
        }
    }
}
