import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.TreeSet;

/**
 * Lists Java's charsets for charsets.rs: a line of names, then a line "BYTES CHARACTER" for each
 * code, in hex. Only single-byte charsets and those named as arguments get codes.
 */
class Charsets {
  public static void main(String[] multiByte) {
    StringBuilder out = new StringBuilder();
    for (Charset charset : Charset.availableCharsets().values()) {
      out.append("charset ").append(charset.name());
      new TreeSet<String>(charset.aliases()).forEach(alias -> out.append(' ').append(alias));
      out.append('\n');
      boolean isSingleByte = charset.canEncode() && charset.newEncoder().maxBytesPerChar() == 1;
      if (isSingleByte || List.of(multiByte).contains(charset.name())) {
        listCodes(charset.newDecoder(), new byte[0], out);
      }
    }
    System.out.print(out);
  }

  private static void listCodes(CharsetDecoder decoder, byte[] prefix, StringBuilder out) {
    byte[] code = Arrays.copyOf(prefix, prefix.length + 1);
    CharBuffer text = CharBuffer.allocate(4);
    // Only GB18030 has four-byte codes. They have a digit in second place.
    boolean canGrow = code.length < 3 || (code.length == 3 && Character.isDigit(code[1]));
    for (int last = 0; last < 256; last++) {
      code[prefix.length] = (byte) last;
      if (decoder.reset().decode(ByteBuffer.wrap(code), text.clear(), false).isError()) {
        continue;
      }
      if (text.flip().hasRemaining()) {
        out.append(HexFormat.of().formatHex(code));
        text.codePoints().forEach(c -> out.append(' ').append(Integer.toHexString(c)));
        out.append('\n');
      } else if (canGrow) {
        listCodes(decoder, code, out);
      }
    }
  }
}
