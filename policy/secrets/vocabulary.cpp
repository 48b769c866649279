// The words that hide_secrets knows, in English, German, French, Spanish, Portuguese, Italian,
// Dutch, Polish, Swedish, Turkish, Indonesian, Vietnamese, Russian, Ukrainian, Arabic, Hindi,
// Chinese, Japanese and Korean, and the commonest ones in some other languages. cues.hpp gives the
// notation. Raise kSecretsVersion with any change.
#include <array>

#include "policy/secrets/cues.hpp"

namespace postern::policy::secrets {
namespace {

constexpr auto kVocabulary = std::to_array<Phrases>({
    {kOtp,
     "otp$|otps$|totp$|~mtan$|smstan$|sms tan$|steam guard|one time password|one time passcode|"
     "temporary password|single use password|dynamic password|~einmalpasswort|~einmalkennwort|"
     "~engångslösenord|mot de passe temporaire|mot de passe provisoire|contraseña temporal|"
     "senha temporária|senha provisória|tek kullanımlık şifre|验证码|驗證碼|校验码|动态码|"
     "动态密码|動態密碼|认证码|認證碼|登录码|安全码|一次性密码|一次性密碼|認証コード|認証番号|"
     "確認コード|検証コード|ワンタイムパスワード|仮パスワード|인증번호|인증 번호|인증코드|"
     "인증 코드|임시 비밀번호|ओटीपी|รหัสยืนยัน|single use key|one time key|login key|"
     "activation key|sms code|sms kod|hasło sms|smscode|clave dinámica|clave temporal|смс код|"
     "短信码|number to type|number to enter"},
    {kCode,
     "~code$|~codes$|pin$|token$|digit number|following number|number below|security key|~kod$|"
     "~kode$|~koden$|~kodu|~kodem$|~kody$|kód|~koodi|código|codigo|codice|codul|clave$|chave$|"
     "mã$|код$|кода$|коду$|кодом$|коды$|пин$|κωδικ|رمز|الكود|كود|کد|קוד|कोड|पिन|代码|代碼|"
     "确认码|確認碼|激活码|コード|暗証番号|코드|รหัส|passcode|pass code|digits$|ziffern|cijfers|"
     "chiffres|dígitos|cifre$|siffror|цифры|숫자|確認番号"},
    {kPassword,
     "passwd|pwd$|pw:|"
     "password|passphrase|~passwort|~kennwort|mot de passe|contraseña|senha|palavra passe|"
     "~wachtwoord|hasło|hasła|haslo|~lösenord|şifre|parola|kata sandi|sandi$|mật khẩu|парол|"
     "كلمة المرور|كلمة مرور|كلمة السر|पासवर्ड|密码|密碼|パスワード|비밀번호"},
    {kAuth,
     "verification|authenticat|authoriz|authoris|security|secret$|one time|onetime|single use|"
     "two factor|two step|multi factor|2fa$|mfa$|2 step|recovery|backup|temporary|validation|"
     "activation|identity|verifizierung|verifikation|sicherheits|einmal|authentifi|aktivierung|"
     "freischalt|zwei faktor|wiederherstellung|vérification|sécurité|usage unique|temporaire|"
     "verificación|verificacion|seguridad|autentica|un solo uso|único uso|activación|"
     "recuperación|verificação|verificacao|segurança|uso único|ativação|recuperação|validação|"
     "verifica$|sicurezza|monouso|attivazione|temporane|verificatie|beveiliging|eenmalig|"
     "activering|weryfikac|jednorazow|bezpieczeństwa|autoryzac|uwierzyteln|aktywac|verifiering|"
     "säkerhets|engångs|doğrulama|güvenlik|tek kullanımlık|verifikasi|keamanan|sekali pakai|"
     "rahasia|autentikasi|xác minh|xác thực|bảo mật|проверочн|проверки|одноразов|безопасности|"
     "верификац|авторизац|аутентификац|активаци|восстановлени|перевірки|безпеки|верифікац|"
     "автентифікац|تحقق|أمان|لمرة واحدة|مصادقة|تفعيل|सत्यापन|वेरिफ़िकेशन|वेरिफिकेशन|सुरक्षा|"
     "验证|驗證|一次性|安全|認証|ワンタイム|セキュリティ|本人確認|인증|보안|일회용"},
    {kSignIn,
     "sign in$|signin$|signing in$|sign into|sign on$|sign you in$|sign me in$|log in$|login|"
     "logging in|log into|log on$|logon$|log you in$|log me in$|access your account|anmeld|"
     "anzumelden|einlogg|einzuloggen|melden sie sich|melde dich|connexion|connecter|connectez|"
     "iniciar sesión|inicio de sesión|inicia sesión|inicie sesión|acceder|acceso|entrar$|"
     "iniciar sessão|acessar|acesso|accedi|accedere|inlog|aanmeld|te loggen|zaloguj|zalogow|"
     "logowani|logga in|giriş|oturum aç|masuk$|đăng nhập|вход|войти|войдите|вхід|увійти|"
     "увійдіть|تسجيل الدخول|الدخول|लॉगिन|लॉग इन|साइन इन|登录|登入|登錄|ログイン|サインイン|"
     "로그인"},
    {kReset,
     "reset|new$|change$|choose$|set$|create$|recover$|update$|zurücksetz|zurückzusetzen|"
     "zurück$|neues$|ändern|festleg|réinitialis|nouveau$|modifier|choisir|définir|restablec|"
     "nueva$|cambiar|recuperar|redefin|nova$|alterar|repor$|reimpost|ripristin|nuova$|opnieuw|"
     "herstel|nieuw|wijzig|instellen|zreset|nowe$|nowego$|zmień|zmian|ustaw|återställ|nytt$|"
     "sıfırla|yeni|atur ulang|mengatur ulang|setel ulang|baru$|đặt lại|mới$|сброс|восстановить|"
     "новый|нового|смен|изменить|скину|скидан|віднов|новий|змінити|إعادة تعيين|جديدة|استعادة|"
     "रीसेट|重置|重設|找回|修改|再設定|リセット|変更|재설정|변경|forgot|lost$|pick$|vergessen|"
     "oublié|olvid|esquec|criar$|crear$|créer|dimentic|vergeten|zapomn|glömt|unuttu|lupa$|quên|"
     "забыли|забули|نسيت|भूल|忘记|忘記|忘れ|찾기"},
    {kVerify,
     "verify|confirm|activate|validate|unlock|approve$|complete$|finish$|claim$|bestätig|"
     "verifizier|aktivier|vérifi|activer|activez|valider|validez|verific|activa$|activar|ativar|"
     "ative$|conferm|attiva|bevestig|verifi|activeer|activeren|potwierd|zweryfik|aktywuj|"
     "aktywow|bekräft|aktivera|doğrula|onay|etkinleştir|konfirmasi|mengonfirmasi|memverifikasi|"
     "aktifkan|xác nhận|kích hoạt|подтвер|активир|підтверд|активу|تأكيد|أكد|पुष्टि|सत्यापित|"
     "确认|確認|激活|啟用|有効化|完了|확인|활성화|freischalt|freizuschalt|abschließen|finalis|"
     "finaliz|completa|voltooi|dokończ|slutför|tamamla|selesaikan|hoàn tất|заверш|完成|authoriz|"
     "authoris"},
    {kVerify,
     "verification|activation|verifizierung|aktivierung|vérification|verificación|verificacion|"
     "verificação|verifica$|verificatie|verifiering|doğrulama|verifikasi|xác minh|xác thực|تحقق|"
     "تفعيل|सत्यापन|验证|驗證|認証|인증"},
    {kAccount,
     "account|email|e mail|identity|it's you|it's me|it was me|registration|sign up|signup|"
     "signing up|device|~konto|~konta$|registrierung|identität|compte$|courriel|inscription|"
     "identité|cuenta|correo|registro|identidad|conta$|cadastro|registrazione|registratie|"
     "rejestrac|e post|hesab|hesap|akun|tài khoản|аккаунт|учетн|учётн|почт|регистрац|обліков|"
     "акаунт|пошт|реєстрац|حساب|بريد|खाता|खाते|ईमेल|账户|帐户|账号|帳戶|帳號|邮箱|电子邮件|"
     "電子郵件|注册|アカウント|メールアドレス|登録|계정|이메일|가입|your address|this address|"
     "new address|adres$|adresse$|my email"},
    {kMagic,
     "magic link|magic sign|magic login|passwordless|sign in link|signin link|login link|"
     "log in link|one time link|single use link|reset link|verification link|activation link|"
     "confirmation link|secure your account|recover your account|anmeldelink|bestätigungslink|"
     "aktivierungslink|lien magique|lien de connexion|enlace mágico|enlace de acceso|"
     "enlace de inicio de sesión|link mágico|link de acesso|link magico|link di accesso|"
     "inloglink|magische link|link do logowania|inloggningslänk|giriş bağlantı|tautan masuk|"
     "liên kết đăng nhập|ссылка для входа|ссылке для входа|посилання для входу|"
     "رابط تسجيل الدخول|लॉगिन लिंक|登录链接|登入連結|ログインリンク|ログイン用|로그인 링크|"
     "this is my email|yes, it's me|access link|secure link to log|secure link to sign|"
     "восстановление доступа|восстановить доступ|відновлення доступу|відновити доступ"},
    {kWary,
     "not share|don't share|never share|not to share|not disclose|not give|never give|"
     "don't give|never ask|didn't request|not request|didn't ask|didn't try|not try to|"
     "wasn't you|was not you|didn't make this|not make this|didn't create|not create|"
     "didn't sign|not sign up|safely ignore|ignore this|used once|only once|nicht weiter|"
     "niemandem|nicht angefordert|ignorieren|ne le partagez|ne le communiquez|ne partagez|"
     "pas demandé|à l'origine de|ignorer|ignorez|no lo compart|no compart|no solicit|"
     "no has solicitado|ignora|não compartilhe|não partilhe|não solicit|non condivid|"
     "non hai richiesto|met niemand|niet aangevraagd|negeren|negeer|nie udostępniaj|nikomu|"
     "zignoruj|dela inte|dela aldrig|inte begär|paylaşma|kimseyle|jangan bagikan|jangan berikan|"
     "abaikan|không chia sẻ|bỏ qua|никому|не запрашивали|проигнорируйте|нікому|проігноруйте|"
     "لا تشارك|تجاهل|साझा न|शेयर न|请勿泄露|勿泄|请勿告|請勿|请忽略|請忽略|心当たり|第三者|타인|"
     "요청하지|works once|works only once|one use|no fuiste tú|não foi você|nicht selbst|"
     "non sei stato|ce n'était pas vous|это были не вы"},
    {kExpiry,
     "expire|valid for|minutes|gültig|läuft in|minuten|valable|caduca|expira|válido por|minutos|"
     "scade|minuti|verloopt|geldig|ważny|wygas|minut|giltig|geçerli|dakika|berlaku|kedaluwarsa|"
     "menit|hết hạn|hiệu lực|phút|действител|минут|дійсн|хвилин|صالح|دقائق|دقيقة|मिनट|मान्य|"
     "有效|分钟|分鐘|有効期限|유효|만료"},
    {kEnter,
     "enter$|entering$|type$|use$|input$|paste$|geben sie|gib$|eingeben|verwende|saisi|entrez|"
     "utilise|introdu|ingres|usa$|utiliza|insira|digite|inserisci|voer$|gebruik|wpisz|wprowadź|"
     "użyj|ange$|använd|girin|kullan|masukkan|gunakan|nhập|введи|використ|введіть|используйте|"
     "أدخل|استخدم|दर्ज|输入|輸入|入力|입력|vul$|укажите|вкажіть|उपयोग|wprowadz|fyll i"},
    {kLabel,
     "order|invoice|tracking|shipment|parcel|package|receipt|reference|ref$|ticket|case$|"
     "customer|member|phone|tel$|telephone|mobile|call$|fax$|dial|hotline|text$|zip$|postal|"
     "postcode|post code|area$|country|sort$|swift|bic$|iban|bank$|branch|tax$|vat$|error|"
     "status|exit$|response|fault|source|product|item$|sku$|part$|model|serial|version|build$|"
     "commit|issue$|room|suite|box$|ending|ends in|card$|account number|account no|account id|"
     "user id|request id|transaction|policy|project|course|cost$|billing|employee|barcode|"
     "qr code|bar code|dress$|colour|color|port$|extension|amount|total|bestell|auftrag|"
     "rechnung|sendung|kunden|telefon|postleitzahl|plz$|fehler|artikel|vorgang|commande|facture|"
     "suivi|colis|référence|téléphone|client|erreur|dossier|pedido|factura|fatura|seguimiento|"
     "rastre|envío|teléfono|llam|erro$|referencia|cep$|ordine|fattura|spedizione|tracciamento|"
     "fiscale|cap$|avviamento|factuur|klant|fout|zamówieni|faktur|przesył|pocztow|błęd|"
     "beställning|spårning|postnummer|felkod|sipariş|takip|posta kodu|hata|kargo|pesanan|resi$|"
     "kode pos|pelacakan|telepon|đơn hàng|vận đơn|hóa đơn|bưu|điện thoại|lỗi|số thuế|khách hàng|"
     "заказ|счёт|счет|отслеживани|трек|телефон|индекс|ошибк|товар|замовленн|рахун|відстеженн|"
     "індекс|помилк|طلب|فاتورة|تتبع|هاتف|البريدي|الشحنة|ऑर्डर|चालान|फ़ोन|फोन|ट्रैकिंग|पिन कोड|"
     "पिनकोड|订单|訂單|发票|单号|电话|電話|邮编|邮政|错误|尾号|注文|請求書|追跡|郵便|エラー|"
     "商品|お問い合わせ番号|주문|송장|전화|우편|오류|상품|last digits|last four digits|"
     "last 4 digits|run$|job$|stock|tariff|customs|banco$|banque|barras|股票|銀行コード|支店|"
     "商品コード|produto|producto|produit|prodotto|produkt|student|sinh viên|lớp"},
    {kLabel | kTopic,
     "discount|promo|coupon|voucher|gift|referral|offer$|booking|reservation|flight|check in$|"
     "door|gate$|locker|lockbox|pickup|pick up|collection|meeting|conference|webinar|wifi|wi fi|"
     "alarm|rabatt|gutschein|aktions|buchung|reservierung|flug|abhol|tür|wlan|réduction|remise|"
     "réservation|cadeau|parrainage|porte$|descuento|cupón|reserva|vuelo|regalo|desconto|cupom|"
     "cupão|sconto|prenotazione|korting|boeking|reservering|rabat|zniżk|rezerwac|kampanj|"
     "bokning|indirim|kupon|rezervasyon|diskon|giảm giá|khuyến mãi|ưu đãi|đặt chỗ|đặt phòng|"
     "скидк|промо|купон|бронирован|домофон|знижк|бронюван|خصم|قسيمة|حجز|छूट|कूपन|प्रोमो|बुकिंग|"
     "优惠|優惠|折扣|预订|取件|会议|クーポン|割引|予約|ミーティング|할인|쿠폰|프로모션|예약|"
     "return$|participant|booked|table$|odbior|retrait|recogida|ritiro|retour|rücksende|visitor"},
    {kTopic,
     "checkout|sale$|free shipping|off$|cart$|basket|hotel|airline|warenkorb|kasse|panier|"
     "carrito|carrinho|carrello|winkelwagen|koszyk|kassan|sepet|корзин|amount paid|"
     "payment method"},
    {kAside,
     "unsubscribe|opt out|preferences|privacy|terms|help|support|contact|faq|learn more|"
     "read more|blog|view in|view this|view online|guide|article|docs$|documentation|tips$|"
     "how to|download|app store|google play|settings|manage|appointment|attendance|rsvp|"
     "subscription|survey|review|pull request|abbestell|abmelden|datenschutz|impressum|hilfe|"
     "kontakt|termin$|désabonn|désinscri|confidentialité|aide$|rendez vous|darse de baja|"
     "darte de baja|privacidad|ayuda|cita$|descadastr|privacidade|ajuda|disiscri|aiuto|"
     "assistenza|afmelden|uitschrijven|wypisz|pomoc|prywatnoś|avregistrera|hjälp|abonelik|"
     "yardım|gizlilik|bantuan|berlangganan|hủy đăng ký|trợ giúp|отписаться|помощ|поддержк|"
     "відписатися|допомог|підтримк|إلغاء الاشتراك|مساعدة|सहायता|सदस्यता|退订|帮助|隐私|配信停止|"
     "ヘルプ|お問い合わせ|수신거부|수신 거부|고객센터|도움말|pay$|bill$|statement"},
    {kClick,
     "click|tap$|here$|link|button|url$|browser|continue|get started|proceed|yes$|open$|klick|"
     "hier$|schaltfläche|weiter$|cliqu|ici$|lien$|bouton|continuer|clic|aquí|enlace|botón|"
     "continuar|aqui$|botão|qui$|pulsante|klik|knop|tutaj|przycisk|länk|här$|tıkla|bağlantı|"
     "tautan|nhấp|nhấn|liên kết|ссылк|нажмите|кнопк|посиланн|натисніть|رابط|اضغط|انقر|लिंक|"
     "क्लिक|链接|連結|点击|點擊|リンク|クリック|こちら|링크|클릭"},
    {kMonth,
     "jan$|january|januar$|feb$|februar|mar$|march|apr$|april|may$|jun$|june$|jul$|july|aug$|"
     "august|sep$|sept|oct$|october|nov$|novemb|dec$|december|copyright|since$|märz|mai$|juni|"
     "juli$|oktober|dezember|janvier|février|mars$|avril|juin|juillet|août|octobre|décembre|"
     "enero|febrero|marzo|abril|mayo|junio|julio|agosto|octubre|noviembre|diciembre|janeiro|"
     "fevereiro|março|maio|junho|julho|setembro|outubro|dezembro|gennaio|dicembre"},
    {kUnit,
     "minutes|minuten|minutos|minuti|minut|seconds|hours|days|points|miles|users|lines|times|"
     "года|году|року|年|円|元|분|년|원$|ريال|درهم|रुपये|руб|грн|zł$|đồng"},
    {kMoney,
     "usd$|eur$|euro|gbp$|inr$|chf$|sek$|pln$|aed$|idr$|vnd$|brl$|dollars|rs.|€|₹|₽|₺|₩|"
     "￥"},
    {kOtp,
     "transaction authentication number|"
     "TAN$|TAC$|itan$|etan$|pushtan|phototan|chiptan|mobiletan|mailtan|apptan|freigabecode|"
     "freigabenummer"},
    {kLabel | kTopic | kPlace,
     "the door|front door|back door|side door|our door|door code|doorcode|gate$|locker|lockbox|"
     "lock box|key box|keybox|key safe|keypad|padlock|wifi|wi fi|wlan|ssid|alarm|haustür|die "
     "tür$|der tür$|türcode|"
     "digicode|portail de|interphone|portone|citofono|deurcode|voordeur|portkod|dörrkod|dørkode|"
     "ovikoodi|kapukód|domofon|домофон|门禁|門禁|门锁|玄関|オートロック|현관|도어락|와이파이|"
     "вайфай|вай фай"},
    {kPlace,
     "garage|building|entrance|apartment|flat$|cabin$|cottage|the house|shed$|lock$|bike|"
     "the safe$|intercom|buzzer|lobby|porch|barrier|guest network|network:|network is$|network "
     "name|router|"
     "türe|eingang$|schlüsselkasten|schlüsselsafe|tor$|wohnung|porte$|immeuble|boîte à clé|"
     "puerta|portón|edificio|garaje|porta$|portão|prédio|cancello|deur$|poort|drzwi|bram|klatk|"
     "dörr|kapı|pintu|cửa$|двер|подъезд|калитк|ворот$|під'їзд|الباب|दरवाज|大门|房门|ドア|dveř|"
     "døren|oven koodi|ajtó|πόρτα|דלת"},
    {kTopic, "nights$|arrival|departure|your stay|your trip|itinerary|passenger"},
    {kEnter, "key in$"},
    {kWary, "never tell|not tell|don't tell"},
    {kLabel, "device id|session id|ip address"},
    {kMeeting | kLabel | kTopic,
     "meeting|conference|webinar|会议|ミーティング|réunion|reunión|reunião|riunione|besprechung|"
     "vergadering|video call|videocall|dial in$|videokonferenz|visioconférence|videollamada"},
    {kNumber,
     "number$|~nummer|~numero|numer$|numéro|número|numarası|nomor|číslo|număr|broj$|~numurs|"
     "numeris|številk|száma$|номер|αριθμ|מספר|شماره|หมายเลข"},
    // Czech, Slovak, Danish, Norwegian, Finnish, Hungarian, Romanian, Greek, Hebrew, Persian, Thai
    // and their neighbours.
    {kCode, "~kood$|~koda$|kodas$|~kods$|cod$|codi$|~kód|кодът"},
    {kPassword,
     "heslo|hesla|adgangskode|~passord|salasan|jelszó|jelszav|parolă|parolei|lozink|geslo|"
     "slaptažod|parool|contrasenya|kata laluan|κωδικός πρόσβασης|κωδικού πρόσβασης|סיסמ|הסיסמ|"
     "رمز عبور|گذرواژه|รหัสผ่าน|лозинк"},
    {kAuth,
     "ověřovací|overovac|jednorázov|bekræftelses|bekreftelses|engangs|sikkerheds|sikkerhets|"
     "vahvistuskoodi|kertakäyttö|ellenőrző|megerősítő|hitelesít|verificare|επαλήθευσ|μίας χρήσης|"
     "אימות|חד פעמי|یکبار مصرف|jednokratn|verifikacij"},
    {kOtp, "vahvistuskoodi|varmennuskoodi|kirjautumiskoodi"},
    {kSignIn,
     "přihlá|prihlás|log ind|logge ind|logg inn|logge inn|innlogg|pålogg|kirjaudu|kirjautu|"
     "bejelentkez|belépés|conectare|conectează|σύνδεση|συνδεθείτε|התחבר|כניסה|ورود|เข้าสู่ระบบ"},
    {kReset,
     "új$|obnov|nulstil|tilbakestil|nollaa|palauta|visszaállít|επαναφορ|איפוס|بازیابی|รีเซ็ต"},
    {kLabel,
     "objednáv|zásilk|zásielk|psč|ordre|bestilling|pakke|forsendelse|tilaus|tilauk|lähety|lasku|"
     "asiakasnumero|rendelés|megrendelés|csomag|számla|comand|comenzi|colet|factur|narudžb|"
     "naročil|pošiljk|tellimus|užsakym|pasūtījum|παραγγελ|αποστολή|τιμολόγι|הזמנה|הזמנת|ההזמנה|"
     "משלוח|חשבונית|поръчк|пратк|سفارش|คำสั่งซื้อ|พัสดุ"},
    {kLabel | kTopic,
     "slev|zľav|rezervac|rezervác|rezervar|reservasjon|alennus|varaus|varauk|nouto|foglalás|"
     "kedvezmény|reducere|popust|broneering|vyzvednut|afhent|hentekode|átvételi|κράτησ|έκπτωσ|"
     "הנחה|קופון|تخفیف|ส่วนลด|การจอง|pnr$|record locator"},
    {kMoney,
     "czk$|kč$|dkk$|nok$|huf$|ron$|lei$|thb$|₪|฿|บาท|₾|₴|₸|"
     "₱|₦|₫|₼|৳|₡|₲|₵|₮|₨|лв.|"
     "ksh$|kes$|ngn$|zar$|uah$|bgn$|rsd$|myr$|cad$|aud$|jpy$|cny$|mxn$"},
    // Passwords that a service issues.
    {kOtp | kPassword,
     "temporary password|temp password|initial password|starting password|~initialpasswort|"
     "~startpasswort|~einmalpasswort|~einmalkennwort|mot de passe temporaire|"
     "mot de passe provisoire|contraseña temporal|clave temporal|senha temporária|"
     "senha provisória|仮パスワード|初期パスワード|初始密码|临时密码|臨時密碼|임시 비밀번호"},
    {kAuth,
     "temporär|vorläufig|provisoire|provisional$|provisóri|provvisori|temporal$|temporár|"
     "temporar$|temporară|tijdelijk|tymczasow|tillfällig|midlertidig|väliaikai|tilapäi|dočasn|"
     "ideiglenes|geçici|sementara|tạm thời|временн|тимчасов|προσωριν|זמני|مؤقت|अस्थायी|ชั่วคราว|"
     "privremen|začasn|laikin|ajutine|pagaidu|pansamantala|jóváhagy|egyszer használ|potvrzovací|"
     "autorizační|vienkartin|vienreiz|ühekord|uthibitisho|pengesahan|beripikasyon|staðfesting|"
     "যাচাই|تایید|تأیید"},
    // Swahili, Tagalog, the Baltic and Balkan languages and others.
    {kCode, "msimbo|kodigo|kóði|koodi|კოდ|կոդ|কোড|குறியீடு|کوڈ"},
    {kPassword,
     "nenosiri|nywila|lykilorð|cyfrinair|fjalëkalim|pasahitz|contrasinal|wagwoord|parole$|paroli|"
     "paroles|gesla|şifrə|პაროლ|գաղտնաբառ|পাসওয়ার্ড|கடவுச்சொல்|پاس ورڈ"},
    {kSignIn,
     "ingia$|kuingia|prijav|prisijung|sisselogi|logi sisse|pieslēg|innskrán|mewngofn|"
     "autentificare|log masuk|влизане|пријав"},
    {kReset,
     "~gesetzt$|"
     "vaihda|vaihto|vaihta|uusi$|uuden$|nové$|nového$|změn|zmen$|zmeni|nyt$|nouă$|resetar|schimb|"
     "ponastav|promijeni|atkur|lähtest|atjauno|badilisha|jipya|νέο$|αλλαγ"},
    {kVerify,
     "vahvista|aktivoi|bekræft|bekreft|potvrď|potvrd|ověř|overte|megerősít|aktivál|patvirtin|"
     "apstiprin|kinnita|thibitisha|kumpirma|sahkan|επιβεβα|ενεργοπο|потвърд|ยืนยัน"},
    {kAccount,
     "tilisi|sähköposti|účet|účtu|fiók|contul|paskyr|akaunti|λογαριασμ|בחשבון|บัญชี|"
     "customer portal|client portal|member portal|members area|kundenportal|espace client"},
    {kWary,
     "usimpe|usishiriki|huwag|älä jaa|kenellekään|nesdělujte|nesdílejte|senkivel|senkinek|"
     "nimănui|niekam|nevienam|ikke del|del ikke|del aldri|μην κοινοπ|μην τον|אל תשתף|ห้ามบอก|"
     "ห้ามเปิดเผย"},
    {kExpiry,
     "minuutti|voimassa|platí$|platnost|percig|érvényes|gyldig|valabil|galioja|kehtib|λεπτά|"
     "ισχύει|דקות|นาที"},
    // Ordinary purposes.
    {kPlace,
     "piso$|llaves|vecin|portero|cerradura|candado|caja de llaves|voisin|cadenas$|clés$|"
     "appartement|boîtier|portaria|fechadura|cadeado|apartamento|chaves$|vizinh|chiavi$|"
     "lucchetto|appartamento|cassetta|nachbar|zahlenschloss|schlüsselbox|treppenhaus|"
     "sleutelkluis|hek$|kłódk|furtk|mieszkani|lägenhet|nyckelskåp|porten$|nøgleboks|nøkkelboks|"
     "leilighet|lejlighed|alaov|ulko ov|rappu|vchod|branka|kaputelefon|lakás|interfon|apartman|"
     "квартир|замка$|ключниц|πολυκατοικ|ประตู|mlango|暗証番号錠|キーボックス|宅配ボックス|출입문"},
    {kLabel,
     "incident|pipeline|deployment|workflow|quote$|angebot|devis$|presupuesto|orçamento|"
     "preventivo|offerte|bug$|merge "
     "request|rfc$|cve$|შეკვეთ|պատվեր|অর্ডার|ஆர்டர்|آرڈر|sifariş|porosi|pöntun|agizo|тапсырыс|"
     "buyurtma|поруџбин|porudžbin|нарачк"},
    {kAside,
     "read on$|keep reading|continue reading|full story|shop now|weiterlesen|mehr erfahren|"
     "lire la suite|en savoir plus|leer más|leia mais|saiba mais|leggi di più|scopri di più|"
     "lees meer|czytaj więcej|läs mer|читать далее|подробнее|続きを読む|阅读全文"},
    {kNothing,
     "unicode|encode$|decode$|vscode|xcode|in order|linked|helpful|newsletter|accounting|"
     "accountant|masukan|for confirming|for verifying"},
});

constexpr auto kAlertVocabulary = std::to_array<Phrases>({
    {kAlert,
     "security alert|security notice|security notification|security warning|sign in alert|"
     "login alert|sign in notification|login notification|was this you|wasn't you|was not you|"
     "if this was you|if that was you|new device|unrecognized device|unrecognised device|"
     "unknown device|signed in to your|signed into your|signed in from|signed in on|"
     "logged in to your|logged into your|logged in from|sign in from|login from|used to sign in|"
     "used to log in|accessed from|access to your account|accessed your account|unusual activity|"
     "suspicious activity|account locked|account is locked|account was locked|"
     "account has been locked|locked your account|temporarily locked|account recovery|"
     "password change|password reset|sicherheitswarnung|sicherheitshinweis|neues gerät|"
     "neuen gerät|waren sie das|warst du das|verdächtige aktivität|konto gesperrt|"
     "konto wurde gesperrt|passwortänderung|kennwortänderung|alerte de sécurité|nouvel appareil|"
     "activité suspecte|activité inhabituelle|alerta de seguridad|nuevo dispositivo|"
     "dispositivo nuevo|actividad sospechosa|actividad inusual|ha iniciado sesión|"
     "alerta de segurança|novo dispositivo|novo acesso|atividade suspeita|avviso di sicurezza|"
     "nuovo dispositivo|nuovo accesso|attività sospett|beveiligingsmelding|"
     "beveiligingswaarschuwing|nieuw apparaat|alert bezpieczeństwa|nowego urządzenia|"
     "nowym urządzeniu|säkerhetsvarning|ny enhet|ny inloggning|güvenlik uyarısı|yeni cihaz|"
     "yeni bir cihaz|peringatan keamanan|notifikasi keamanan|perangkat baru|cảnh báo bảo mật|"
     "thiết bị mới|оповещение системы безопасности|нового устройства|новом устройстве|"
     "выполнен вход|вход в аккаунт|подозрительная активность|сповіщення безпеки|нового пристрою|"
     "новому пристрої|виконано вхід|تنبيه أمان|تنبيه أمني|جهاز جديد|دخول جديد|सुरक्षा चेतावनी|"
     "सुरक्षा अलर्ट|नए डिवाइस|安全提醒|安全警报|安全警告|安全性快訊|新设备|新裝置|登录提醒|"
     "登入通知|セキュリティ通知|セキュリティ警告|ログイン通知|ログインのお知らせ|"
     "ログインがありました|新しいデバイス|新しい端末|보안 알림|보안 경고|새 기기|새로운 기기|"
     "로그인 알림"},
    {kNew,
     "new$|recent$|successful$|neue$|neuer$|nouvelle$|nuevo$|novo$|nuovo$|nieuwe$|nowe$|nové$|"
     "nytt$|uusi$|yeni$|baru$|mới$|новый$|новий$|جديد|नया|नए|新的|新しい|新規|새로운|νέα$"},
    {kUnusual,
     "unusual|suspicious|unrecogni|attempt|noticed|detected|blocked|someone|tried to|failed|"
     "ungewöhnlich|verdächtig|~versuch$|~versuche$|festgestellt|jemand|inhabituel|suspect|"
     "tentativ|détecté|inusual|sospech|intento|detectad|detectamos|incomum|suspeit|insolit|"
     "sospett|rilevato|ongebruikelijk|verdacht|~poging|nietypow|podejrzan|próba|wykry|ovanlig|"
     "misstänkt|~försök$|şüpheli|olağan dışı|denemesi|mencurigakan|percobaan|upaya|bất thường|"
     "đáng ngờ|подозрительн|необычн|попытк|підозріл|спроб|مشبوه|محاولة|संदिग्ध|प्रयास|异常|異常|"
     "可疑|异地|不審|試行|의심|시도|비정상"},
    {kChanged,
     "changed|updated|been reset|was reset|disabled|enabled|turned off|turned on|is off$|"
     "is now off|switched off|removed|added|deactivated|activated|generated|created|compromised|"
     "geändert|aktualisiert|zurückgesetzt|deaktiviert|aktiviert|ausgeschaltet|entfernt|"
     "hinzugefügt|modifié|modification|changé|changement|mis à jour|mise à jour|réinitialisé|"
     "désactiv|activée|supprimé|ajouté|cambiad|cambió|cambio de|cambiaste|actualiz|modificad|"
     "restablecid|desactiv|eliminad|alterad|alteração|atualizad|redefinid|desativ|removid|"
     "modificat|cambiat|aggiornat|reimpostat|disattiv|rimoss|gewijzigd|veranderd|bijgewerkt|"
     "uitgeschakeld|verwijderd|zmienion|zmiana|wyłącz|usunięt|ändrat|ändrad|inaktiver|avstängd|"
     "stängts av|değiş|güncellendi|devre dışı|kapatıldı|diubah|diganti|diperbarui|dinonaktifkan|"
     "thay đổi|đã đổi|đã tắt|bị tắt|измен|обновл|отключ|сброшен|удален|удалён|змінен|оновлен|"
     "вимкн|تغيير|تحديث|إيقاف|تعطيل|बदल|बंद|अपडेट|已更改|已修改|已被修改|已更新|已重置|变更|變更|"
     "修改成功|关闭|關閉|停用|変更|無効|更新|解除|변경|해제|사용 중지|změněn|zmenen|ændret|"
     "endret|vaihdettu|muutettu|megváltoz|schimbat|άλλαξε|שונתה"},
    {kFactor,
     "two factor|2 factor|two step|2 step|multi factor|2fa$|mfa$|authenticator|passkey|"
     "security key|security question|security info|security setting|recovery|backup code|"
     "email address|e mail address|primary email|your email|account email|phone number|your pin|"
     "ssh key|api key|access token|trusted device|zwei faktor|zweistufig|zwei schritten|"
     "wiederherstellung|mail adresse|deux facteurs|deux étapes|double authentification|"
     "récupération|adresse e mail|adresse mail|dos pasos|dos factores|doble factor|recuperación|"
     "dirección de correo|tu correo|duas etapas|dois fatores|recuperação|endereço de e mail|"
     "seu e mail|due fattori|due passaggi|recupero|indirizzo email|indirizzo e mail|tweestaps|"
     "tweefactor|twee stappen|herstel|e mailadres|dwuetapow|dwuskładnikow|odzyskiwani|"
     "adres e mail|tvåstegs|tvåfaktor|återställning|e postadress|iki adımlı|iki faktörlü|"
     "kurtarma|e posta adres|dua langkah|dua faktor|2 langkah|pemulihan|alamat email|hai bước|"
     "2 bước|hai yếu tố|khôi phục|địa chỉ email|двухфактор|двухэтап|резервн|восстановлени|"
     "адрес электронной|двофактор|двоетап|відновлення|بخطوتين|الثنائية|الاسترداد|दो चरण|रिकवरी|"
     "两步|兩步|双重|雙重|辅助邮箱|恢复邮箱|绑定|段階認証|要素認証|再設定用|メールアドレス|"
     "단계 인증|이중 인증|복구|이메일 주소"},
});

}  // namespace

std::span<const Phrases> vocabulary() { return kVocabulary; }
std::span<const Phrases> alert_vocabulary() { return kAlertVocabulary; }

}  // namespace postern::policy::secrets
